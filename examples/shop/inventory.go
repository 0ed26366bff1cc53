package shop

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpfront/mcpfront/backends"
)

func newInventory() *backends.Backend {
	b := backends.New("inventory")
	inv := &inventory{
		backend:      b,
		available:    map[string]int{"COMIC_BOOKS": 600, "BOARD_GAMES": 120, "VINYL_RECORDS": 35, "POSTERS": 8, "FIGURINES": 0},
		reservations: map[string]bool{"RES-1": true},
	}
	backends.AddTool(b, backends.Tool{
		Name:        "getStockByProduct",
		Description: "How many units of a product are available now.",
		ReadOnly:    true,
	}, inv.getStock)
	backends.AddTool(b, backends.Tool{
		Name:        "getLowStockAlert",
		Description: "The products that are running out.",
		ReadOnly:    true,
	}, inv.lowStock)
	backends.AddTool(b, backends.Tool{
		Name:        "checkReservationExists",
		Description: "Whether a reservation with this id has been made.",
		ReadOnly:    true,
	}, inv.checkReservation)
	backends.AddTool(b, backends.Tool{
		Name:        "reserveStock",
		Description: "Sets units of a product aside, which lowers its available stock.",
		Destructive: new(false),
	}, inv.reserve)
	backends.AddTool(b, backends.Tool{
		Name:        "recountStock",
		Description: "Counts all stock, slowly, and reports progress.",
		ReadOnly:    true,
		Timeout:     11 * time.Minute,
	}, inv.recount)
	b.AddTemplate(backends.Template{
		URITemplate: "stock://{productCode}",
		Name:        "stock",
		Description: "A product's available stock. Listen to it to hear of reservations.",
		MIMEType:    "application/json",
		Complete:    inv.completeCode,
	}, inv.read)
	return b
}

type inventory struct {
	backend *backends.Backend

	mu           sync.Mutex
	available    map[string]int
	reservations map[string]bool
}

func (inv *inventory) snapshot() map[string]int {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return maps.Clone(inv.available)
}

type stock struct {
	Available int `json:"available"`
}

func (inv *inventory) getStock(_ context.Context, in productQuery) (stock, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	units, ok := inv.available[in.ProductCode]
	if !ok {
		return stock{}, unknownProduct(in.ProductCode)
	}
	return stock{units}, nil
}

func (inv *inventory) read(ctx context.Context, read backends.Read) ([]backends.Contents, error) {
	found, err := inv.getStock(ctx, productQuery{read.Variables["productCode"]})
	if err != nil {
		return nil, backends.ErrNotFound
	}
	return backends.JSON(found)
}

func (inv *inventory) completeCode(_ context.Context, typed backends.Completion) ([]string, error) {
	codes := slices.Sorted(maps.Keys(inv.snapshot()))
	return filter(codes, func(code string) bool { return strings.HasPrefix(code, strings.ToUpper(typed.Value)) }), nil
}

type lowStockQuery struct {
	Threshold int `json:"threshold" description:"Report products with fewer units than this" minimum:"1" default:"10"`
}

type lowStock struct {
	Products map[string]int `json:"products" description:"The available units, by product code"`
}

func (inv *inventory) lowStock(_ context.Context, in lowStockQuery) (lowStock, error) {
	low := inv.snapshot()
	maps.DeleteFunc(low, func(_ string, units int) bool { return units >= in.Threshold })
	return lowStock{low}, nil
}

type reservationQuery struct {
	ReservationID string `json:"reservationId" description:"An id from reserveStock, such as RES-1"`
}

type existence struct {
	Exists bool `json:"exists"`
}

func (inv *inventory) checkReservation(_ context.Context, in reservationQuery) (existence, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return existence{inv.reservations[in.ReservationID]}, nil
}

type reservationRequest struct {
	productQuery
	Quantity int `json:"quantity" description:"How many units" minimum:"1"`
}

type reservation struct {
	ReservationID string `json:"reservationId"`
	Available     int    `json:"available" description:"The units that are left"`
}

func (inv *inventory) reserve(ctx context.Context, in reservationRequest) (reservation, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	units, ok := inv.available[in.ProductCode]
	if !ok {
		return reservation{}, unknownProduct(in.ProductCode)
	}
	if units < in.Quantity {
		return reservation{}, backends.ToolError("only %d units of %s are available", units, in.ProductCode)
	}
	made := reservation{fmt.Sprintf("RES-%d", len(inv.reservations)+1), units - in.Quantity}
	inv.available[in.ProductCode], inv.reservations[made.ReservationID] = made.Available, true
	inv.backend.NotifyResource(ctx, "stock://"+in.ProductCode)
	return made, nil
}

type recountRequest struct {
	Seconds float64 `json:"seconds" description:"How long the count takes" minimum:"0" maximum:"600"`
}

type recount struct {
	Products int `json:"products"`
	Units    int `json:"units"`
}

func (inv *inventory) recount(ctx context.Context, in recountRequest) (recount, error) {
	steps := max(int(in.Seconds*4), 4)
	start, total := time.Now(), time.Duration(in.Seconds*float64(time.Second))
	for step := 1; step <= steps; step++ {
		select {
		case <-ctx.Done():
			return recount{}, ctx.Err()
		case <-time.After(total*time.Duration(step)/time.Duration(steps) - time.Since(start)):
			backends.Progress(ctx, float64(step), float64(steps), fmt.Sprintf("shelf %d of %d", step, steps))
		}
	}
	var counted recount
	for _, units := range inv.snapshot() {
		counted.Products++
		counted.Units += units
	}
	return counted, nil
}
