// Command gateway serves Satchel's read API, its command route and the console over HTTP.
package main

import (
	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/app/service"
)

func main() {
	service.Main("gateway", "Serves reads, commands and the console over HTTP.", "127.0.0.1:8080", gateway.Serve)
}
