package app

import "github.com/lakegate/lakegate/internal/errs"

// openUpstream sets m.base and m.inventory.
func (a *App) openUpstream(*mount) error { return errs.Unsupported.Errorf("type rest") }

func (a *App) userSessions() map[string]bool { return nil }
