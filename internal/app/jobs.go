package app

import "context"

type jobQueue struct{}

func (a *App) startJobs(context.Context) error { return nil }
