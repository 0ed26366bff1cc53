package frontend

// health asks the config's Health, if there is one.
func (f *Frontend) health() (refuse bool, cause error) {
	if f.config.Health == nil {
		return false, nil
	}
	return f.config.Health()
}

// phase is the state that readiness and the status page show. Only "unhealthy" has a cause.
func (f *Frontend) phase() (name string, cause error) {
	_, cause = f.health()
	switch {
	case isClosed(f.draining):
		return "draining", nil
	case cause != nil:
		return "unhealthy", cause
	case isClosed(f.ready):
		return "ready", nil
	default:
		return "starting", nil
	}
}
