package app

import (
	"crypto/tls"
	"net/http"
)

type identity struct{}

func (a *App) openIdentity() error { return nil }

// authenticating gives each request its caller and its ID.
func (a *App) authenticating(next http.Handler) http.Handler { return next }

func (a *App) metastoreTLS(*mount) (func() *tls.Config, error) { return nil, nil }
