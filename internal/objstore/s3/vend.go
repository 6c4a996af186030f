package s3

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// The limits of STS.
const (
	maxPolicyLength = 2048
	shortestSession = 15 * time.Minute
)

var _ objstore.Vendor = (*Driver)(nil)

// Vend implements [objstore.Vendor], with a session of the vending role under a policy of its own.
func (d *Driver) Vend(ctx context.Context, scope objstore.Scope) (vended objstore.Vended, err error) {
	policy, err := sessionPolicy(partitionOf(d.vendRole), *d.bucket, scope)
	if err != nil {
		return vended, err
	}
	in := &sts.AssumeRoleInput{
		RoleArn: &d.vendRole, RoleSessionName: new(roleSessionName), Policy: &policy,
		DurationSeconds: new(int32(max(scope.TTL, shortestSession) / time.Second)),
	}
	err = d.source.Do(ctx, func(sign signer) error {
		var signed s3.Options
		sign(&signed)
		out, err := d.sts.AssumeRole(ctx, in, func(o *sts.Options) { o.Credentials = signed.Credentials })
		if err != nil {
			return err
		}
		keys, err := sessionKeys(out.Credentials)
		vended = objstore.Vended{
			AccessKeyID: credential.NewSecret(keys.AccessKeyID), SecretAccessKey: credential.NewSecret(keys.SecretAccessKey),
			Token: credential.NewSecret(keys.SessionToken), Expires: keys.Expires,
		}
		return err
	})
	return vended, err
}

// partitionOf returns the part of AWS that a role is in. Other stores name their buckets as AWS does.
func partitionOf(role string) string {
	parsed, _ := arn.Parse(role)
	if !strings.HasPrefix(parsed.Partition, "aws-") {
		return "aws"
	}
	return parsed.Partition
}

type statement struct {
	Effect    string
	Action    []string
	Resource  []string
	Condition map[string]map[string][]string `json:",omitempty"`
}

// literal keeps a key from being read as a pattern or a variable.
var literal = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace

func sessionPolicy(partition, bucket string, scope objstore.Scope) (string, error) {
	bucketARN := "arn:" + partition + ":s3:::" + literal(bucket)
	var keys, objects, sealed []string
	for _, folder := range scope.Folders {
		keys, objects = append(keys, literal(folder)+"*"), append(objects, bucketARN+"/"+literal(folder)+"*")
	}
	for _, ending := range scope.Sealed {
		sealed = append(sealed, bucketARN+"/*"+literal(ending))
	}
	actions := []string{"s3:GetObject"}
	if scope.Write {
		actions = append(actions, writeActions...)
	}
	statements := []statement{
		{Effect: "Allow", Action: actions, Resource: objects},
		{
			Effect: "Allow", Action: []string{"s3:ListBucket"}, Resource: []string{bucketARN},
			Condition: map[string]map[string][]string{"StringLike": {"s3:prefix": keys}},
		},
	}
	if scope.Write && sealed != nil {
		statements = append(statements, statement{Effect: "Deny", Action: writeActions, Resource: sealed})
	}
	document, err := json.Marshal(struct {
		Version   string
		Statement []statement
	}{"2012-10-17", statements})
	if err != nil {
		return "", err
	}
	policy := inASCII(string(document))
	if len(policy) > maxPolicyLength {
		return "", errs.TooLarge.Errorf("the session policy would have %d characters, and STS takes %d: use shorter locations", len(policy), maxPolicyLength)
	}
	return policy, nil
}

// writeActions ends in a pattern because SeaweedFS has an action for each step of an
// upload in parts, which other stores do not know. On AWS it adds aborting one, and listing its parts.
var writeActions = []string{"s3:PutObject", "s3:DeleteObject", "s3:*Upload*"}

// inASCII escapes the other characters of a JSON text, most of which STS refuses.
func inASCII(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
