package s3

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakegate/lakegate/internal/objstore"
)

// Lifecycle implements [objstore.Driver].
func (d *Driver) Lifecycle(ctx context.Context) ([]objstore.LifecycleRule, error) {
	out, err := send(ctx, d, d.api.GetBucketLifecycleConfiguration, &s3.GetBucketLifecycleConfigurationInput{Bucket: d.bucket})
	if failure(err).Code == "NoSuchLifecycleConfiguration" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	rules := make([]objstore.LifecycleRule, len(out.Rules))
	for i, rule := range out.Rules {
		rules[i] = lifecycleRule(rule)
	}
	return rules, nil
}

func lifecycleRule(in types.LifecycleRule) objstore.LifecycleRule {
	filter := valueOf(in.Filter)
	and := valueOf(filter.And)
	return objstore.LifecycleRule{
		ID:      aws.ToString(in.ID),
		Prefix:  aws.ToString(cmp.Or(filter.Prefix, and.Prefix, in.Prefix)), //nolint:staticcheck // older rules still come in this form
		Enabled: in.Status == types.ExpirationStatusEnabled,
		Conditional: filter.Tag != nil || len(and.Tags) > 0 ||
			cmp.Or(filter.ObjectSizeGreaterThan, filter.ObjectSizeLessThan, and.ObjectSizeGreaterThan, and.ObjectSizeLessThan) != nil,
		ExpireDays:            int(valueOf(valueOf(in.Expiration).Days)),
		ExpireOn:              valueOf(valueOf(in.Expiration).Date),
		ExpireOldVersionsDays: int(valueOf(valueOf(in.NoncurrentVersionExpiration).NoncurrentDays)),
		AbortUploadsDays:      int(valueOf(valueOf(in.AbortIncompleteMultipartUpload).DaysAfterInitiation)),
	}
}

// valueOf returns the zero value for nil.
func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// Versioning implements [objstore.Driver].
func (d *Driver) Versioning(ctx context.Context) (objstore.Versioning, error) {
	out, err := send(ctx, d, d.api.GetBucketVersioning, &s3.GetBucketVersioningInput{Bucket: d.bucket})
	if err != nil {
		return "", err
	}
	switch out.Status {
	case types.BucketVersioningStatusEnabled:
		return objstore.VersioningOn, nil
	case types.BucketVersioningStatusSuspended:
		return objstore.VersioningSuspended, nil
	default:
		return objstore.VersioningOff, nil
	}
}
