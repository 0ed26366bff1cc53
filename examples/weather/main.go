// Weather is a whole backend. Run it beside "mcpfront serve".
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/mcpfront/mcpfront/backends"
)

type city struct {
	Name string `json:"city" description:"A city's English name, such as Oslo"`
}

type report struct {
	Celsius float64 `json:"celsius"`
	Sky     string  `json:"sky"`
}

func main() {
	reports := map[string]report{"Oslo": {4, "rain"}, "Cairo": {29, "clear"}}

	weather := backends.New("weather")
	backends.AddTool(weather, backends.Tool{
		Name:        "get_weather",
		Description: "Current weather for a city. It has no history and no forecasts.",
		ReadOnly:    true,
	}, func(_ context.Context, in city) (report, error) {
		found, ok := reports[in.Name]
		if !ok {
			return report{}, backends.ToolError("unknown city %q", in.Name)
		}
		return found, nil
	})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal cuts the drain short.
	if err := weather.Serve(ctx, backends.Config{Register: []string{"127.0.0.1:9001"}}); err != nil {
		log.Fatal(err)
	}
}
