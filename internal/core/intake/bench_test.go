package intake_test

import (
	"testing"

	"github.com/satchel/satchel/internal/core/rules"
)

func BenchmarkParsePurchase(b *testing.B) {
	record := []byte(`{"requestId":"7d1c3f0e-5b7a-4c1d-9e2f-0a1b2c3d4e5f","playerId":"player-12345",` +
		`"type":"shop.buy","payload":{"offerId":"potion","count":2}}`)
	b.ReportAllocs()
	for b.Loop() {
		if request, err := rules.Parse(record); err != nil || request.Invalid != nil {
			b.Fatal(request, err)
		}
	}
}
