// Command processor applies commands from Kafka to MongoDB exactly once, and publishes their events.
package main

import (
	"github.com/satchel/satchel/internal/app/processord"
	"github.com/satchel/satchel/internal/app/service"
)

func main() {
	service.Main("processor", "Applies commands exactly once and publishes their events.", "127.0.0.1:8081", processord.Serve)
}
