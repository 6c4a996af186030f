package doctor

import (
	"context"
	"errors"
	"net/url"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/source/rest"
)

// Upstream examines a REST catalog. It only reads. userSessions says that clients bring their own tokens.
func Upstream(subject string, upstream *rest.Catalog, userSessions bool) Exam {
	return Exam{subject, func(ctx context.Context, v *visit) {
		hasToken, err := upstream.CheckToken(ctx)
		if hasToken && !v.judge("token", err, UpstreamToken, "lakegate has one") {
			return
		}
		_, err = upstream.ListNamespaces(ctx, nil, catalog.Page{Size: 1})
		switch _, unanswered := errors.AsType[*url.Error](err); {
		case unanswered, err != nil && ctx.Err() != nil:
			v.fault("connect", UpstreamUnreachable, err)
		case err != nil && userSessions && !hasToken:
			v.skip("connect", "it answers, but lakegate has no credential of its own to try: "+err.Error())
		default:
			v.judge("connect", err, UpstreamRefuses, "it lists its namespaces")
		}
	}}
}
