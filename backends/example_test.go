package backends_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/mcpfront/mcpfront/backends"
)

func ExampleAddTool() {
	type order struct {
		Size  string `json:"size" enum:"small,large"`
		Count int    `json:"count,omitzero" description:"How many" minimum:"1"`
	}
	type receipt struct {
		Cents int `json:"cents"`
	}
	cafe := backends.New("cafe")
	backends.AddTool(cafe, backends.Tool{
		Name:        "order_coffee",
		Description: "Orders coffee to the caller's desk.",
	}, func(_ context.Context, in order) (receipt, error) {
		if in.Size == "large" {
			return receipt{}, backends.ToolError("we are out of large cups")
		}
		return receipt{Cents: 250 * max(in.Count, 1)}, nil
	})

	tool := cafe.Manifest().GetTools()[0]
	fmt.Printf("%s\n%s\n", tool.GetInputSchema(), tool.GetOutputSchema())
	// Output:
	// {"type":"object","properties":{"size":{"type":"string","enum":["small","large"]},"count":{"type":"integer","description":"How many","minimum":1}},"required":["size"],"additionalProperties":false}
	// {"type":"object","properties":{"cents":{"type":"integer"}},"required":["cents"]}
}

func ExampleBackend_AddTemplate() {
	pages := map[string]string{"home": "Welcome"}
	wiki := backends.New("wiki")
	wiki.AddTemplate(backends.Template{URITemplate: "wiki://{page}", MIMEType: "text/markdown"},
		func(_ context.Context, read backends.Read) ([]backends.Contents, error) {
			text, ok := pages[read.Variables["page"]]
			if !ok {
				return nil, backends.ErrNotFound
			}
			return []backends.Contents{{Text: text}}, nil
		})

	fmt.Println(wiki.Manifest().GetResourceTemplates()[0].GetUriTemplate())
	// Output: wiki://{page}
}

func ExampleBackend_Update() {
	reports := backends.New("reports")
	err := reports.Update(func(draft *backends.Backend) {
		for _, name := range []string{"sales", "sales"} {
			backends.AddTool(draft, backends.Tool{Name: name}, func(context.Context, struct{}) (string, error) {
				return "The " + name + " report", nil
			})
		}
	})

	fmt.Println(err)
	fmt.Println(len(reports.Manifest().GetTools()), "tools")
	// Output:
	// backend reports: tool "sales": it is declared twice
	// 0 tools
}

func ExampleConfirm() {
	type target struct {
		Name string `json:"name"`
	}
	backends.AddTool(backends.New("admin"), backends.Tool{Name: "drop_table"}, func(ctx context.Context, in target) (string, error) {
		if err := backends.Confirm(ctx, "Drop the table "+in.Name+"?"); err != nil {
			return "", err
		}
		return "Dropped.", nil
	})
}

func ExampleBackend_Attach() {
	server := grpc.NewServer() // With the service's own APIs.
	run, err := backends.New("orders").Attach(server, backends.Config{Register: []string{"127.0.0.1:9001"}, Advertise: "127.0.0.1:50051"})
	if err != nil {
		log.Fatal(err)
	}
	group, ctx := errgroup.WithContext(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:50051")
	if err != nil {
		log.Fatal(err)
	}
	group.Go(func() error { return server.Serve(listener) })
	group.Go(func() error {
		defer server.GracefulStop()
		return run(ctx)
	})
	log.Println(group.Wait())
}
