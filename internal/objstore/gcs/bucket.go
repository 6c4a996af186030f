package gcs

import (
	"context"

	"google.golang.org/api/storage/v1"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

func (d *Driver) settings(ctx context.Context) (bucket *storage.Bucket, err error) {
	err = d.source.Do(ctx, func(gcs api) error {
		bucket, err = gcs.Buckets.Get(d.bucket).Context(ctx).Fields("name", "versioning", "lifecycle").Do()
		if err == nil && (bucket == nil || bucket.Name != d.bucket) {
			return session.Malformed("the reply does not describe the bucket")
		}
		return err
	})
	return bucket, err
}

// Versioning implements [objstore.Driver].
func (d *Driver) Versioning(ctx context.Context) (objstore.Versioning, error) {
	bucket, err := d.settings(ctx)
	switch {
	case err != nil:
		return "", err
	case bucket.Versioning != nil && bucket.Versioning.Enabled:
		return objstore.VersioningOn, nil
	default:
		return objstore.VersioningOff, nil
	}
}

// Lifecycle implements [objstore.Driver]. It gives a rule once for each of its prefixes.
func (d *Driver) Lifecycle(ctx context.Context) ([]objstore.LifecycleRule, error) {
	bucket, err := d.settings(ctx)
	if err != nil || bucket.Lifecycle == nil {
		return nil, err
	}
	var rules []objstore.LifecycleRule
	for _, r := range bucket.Lifecycle.Rule {
		if r == nil || r.Action == nil || r.Condition == nil {
			continue
		}
		rule, deletes := translate(r.Action.Type, r.Condition)
		if !deletes {
			continue
		}
		if len(r.Condition.MatchesPrefix) == 0 {
			rules = append(rules, rule)
		}
		for _, rule.Prefix = range r.Condition.MatchesPrefix {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// translate rounds "at once" up to a day, since zero days mean never. Where a
// rule has conditions that ours cannot express, it errs toward deleting sooner.
func translate(action string, c *storage.BucketLifecycleRuleCondition) (rule objstore.LifecycleRule, deletes bool) {
	days := 1
	if c.Age != nil {
		days = max(days, int(*c.Age))
	}
	rule = objstore.LifecycleRule{
		Enabled: true,
		Conditional: len(c.MatchesSuffix) > 0 || len(c.MatchesStorageClass) > 0 || c.MatchesPattern != "" ||
			c.NumNewerVersions > 0 || c.NoncurrentTimeBefore != "" || c.CreatedBefore != "" ||
			c.CustomTimeBefore != "" || c.DaysSinceCustomTime > 0 || c.SizeAboveBytes > 0 || c.SizeBelowBytes > 0,
	}
	onlyOld := c.IsLive != nil && !*c.IsLive || c.NumNewerVersions > 0 || c.DaysSinceNoncurrentTime > 0 || c.NoncurrentTimeBefore != ""
	switch {
	case action == "AbortIncompleteMultipartUpload":
		rule.AbortUploadsDays = days
	case action != "Delete":
		return rule, false
	case onlyOld:
		rule.ExpireOldVersionsDays = max(days, int(c.DaysSinceNoncurrentTime))
	default:
		rule.ExpireDays = days
	}
	return rule, true
}
