// Package work is the tool that every server under test offers.
package work

import "strings"

// Tool is the name of the small tool.
const Tool = "getStock"

// Query is its input.
type Query struct {
	ProductCode string `json:"productCode"`
	Quantity    int    `json:"quantity"`
}

// Stock is its output.
type Stock struct {
	Available int `json:"available"`
}

// Arguments and Answer are one call of it.
const (
	Arguments = `{"productCode":"COMIC_BOOKS","quantity":2}`
	Answer    = `{"available":598}`
)

// Look is the tool.
func Look(query Query) Stock {
	if query.ProductCode != "COMIC_BOOKS" {
		return Stock{}
	}
	return Stock{600 - query.Quantity}
}

// Lines of text, each with a line break to escape.
const (
	English = "The quick brown fox jumps over the lazy dog, and the stock is counted once more\n"
	Russian = "Быстрая лиса прыгает через ленивую собаку, и товар на складе считают ещё раз\n"
)

// Prose repeats a line up to about size bytes.
func Prose(line string, size int) string {
	return strings.Repeat(line, size/len(line))
}

// Rows is a JSON object of about size bytes.
func Rows(size int) string {
	const row = `{"id":1234567,"productCode":"COMIC_BOOKS","note":"counted on the first of the month"}`
	return `{"rows":[` + strings.Repeat(row+",", size/(len(row)+1)) + row + `]}`
}
