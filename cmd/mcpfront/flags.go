package main

import (
	"errors"
	"maps"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
)

// The flags have no defaults here: one that is not given leaves its key to the
// environment and the file.

type configFlags struct {
	Config    string   `short:"c" env:"MCPFRONT_CONFIG" placeholder:"FILE" predictor:"file" help:"The config file, in YAML."`
	GRPC      []string `name:"grpc" sep:"none" placeholder:"HOST:PORT" help:"Publish the methods of a gRPC service that has reflection. Repeatable."`
	OpenAPI   []string `name:"openapi" sep:"none" placeholder:"FILE_OR_URL" predictor:"file" help:"Publish the operations of an OpenAPI document. Repeatable."`
	BaseURL   string   `placeholder:"URL" help:"Where the API of --openapi is, in place of the document's server."`
	LogLevel  string   `placeholder:"info" help:"debug, info, warn or error."`
	LogFormat string   `placeholder:"text" help:"text or json."`
}

func (f configFlags) source(more ...map[string]string) config.Source {
	flags := map[string]string{"log_level": f.LogLevel, "log_format": f.LogFormat}
	for _, keys := range more {
		maps.Copy(flags, keys)
	}
	return config.Source{File: f.Config, Flags: flags, GRPC: f.GRPC, OpenAPI: f.OpenAPI, BaseURL: f.BaseURL}
}

// refuseSecondConfig fails if --config is repeated. The parser would keep the last file, and drop the first one's rules without a word.
func refuseSecondConfig(command *kong.Context) error {
	given := 0
	for _, step := range command.Path {
		if step.Flag != nil && step.Flag.Name == "config" {
			given++
		}
	}
	if given > 1 {
		return errors.New("--config is given more than once; files are not merged, so put all the keys into one")
	}
	return nil
}

type frontendFlags struct {
	Listen         string `placeholder:"127.0.0.1:9000" help:"Where clients connect."`
	RegistryListen string `placeholder:"127.0.0.1:9001" help:"Where backends register, or \"off\"."`
	AdminListen    string `placeholder:"127.0.0.1:9002" help:"Where health, metrics and the status page are, or \"off\"."`
	Redis          string `placeholder:"URL" help:"The Redis that joins replicas into a fleet."`
}

func (f frontendFlags) keys() map[string]string {
	return map[string]string{"listen": f.Listen, "registry_listen": f.RegistryListen, "admin_listen": f.AdminListen, "redis": f.Redis}
}

type backendFlags struct {
	Register      []string `placeholder:"ADDR" help:"Run only backends, and register them at these frontends' registry addresses."`
	RegisterToken string   `placeholder:"TOKEN" help:"One of the frontends' registry_tokens. MCPFRONT_REGISTER_TOKEN keeps it out of the process list."`
	BackendListen string   `placeholder:"HOST[:PORT]" help:"Where the backends listen: on free ports, or on PORT and those after it. Default: 127.0.0.1."`
	AdvertiseHost string   `placeholder:"HOST" help:"The host at which frontends reach the backends, if it is not the one they listen on."`
}

func (f backendFlags) keys() map[string]string {
	return map[string]string{
		"register": strings.Join(f.Register, ","), "register_token": f.RegisterToken,
		"backend_listen": f.BackendListen, "advertise_host": f.AdvertiseHost,
	}
}
