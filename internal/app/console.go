package app

func (a *App) routeConsole() {}
