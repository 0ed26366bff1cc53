// Package compat holds this checkout against a release: its Go API, config
// files, commands and chart values, and a fleet with one frontend of each.
//
// Run the tests with "make compat". It sets their build tag, and names the
// folder with the release's sources in COMPAT_RELEASE.
package compat
