package admin

import (
	"net/http"
	"slices"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/connect"
)

// ConnectRoute returns the route that tells a caller how to reach those of the gateway's catalogs that it may see.
func ConnectRoute(gateway connect.Gateway, g *guard.Guard) Route {
	return Route{"GET /admin/v1/connect", "connect", auth.Read, nil, func(r *http.Request, _ []string) (any, error) {
		seen := gateway
		seen.Catalogs = slices.DeleteFunc(slices.Clone(gateway.Catalogs), func(c connect.Catalog) bool { return !g.Sees(r.Context(), c.Name) })
		return seen, nil
	}}
}
