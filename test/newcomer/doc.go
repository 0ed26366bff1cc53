// Package newcomer has the tests that do what the docs tell a service's author to do, in a folder outside the checkout.
package newcomer
