// Command projector builds the audit and analytics views from the events in Kafka.
package main

import (
	"github.com/satchel/satchel/internal/app/projectord"
	"github.com/satchel/satchel/internal/app/service"
)

func main() {
	service.Main("projector", "Builds the audit and analytics views from the events.", "127.0.0.1:8082", projectord.Serve)
}
