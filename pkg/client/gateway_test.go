package client_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/client"
)

// The gateway's own tests hold each read to the real one. These are the failures that come between.

func TestAGatewayNeedsAnAddressAndAToken(t *testing.T) {
	for _, config := range []client.GatewayConfig{{Token: "t"}, {URL: "localhost:1", Token: "t"}, {URL: "http://", Token: "t"}, {URL: "http://localhost:1", Token: "\n"}} {
		_, err := client.NewGateway(config)
		require.Error(t, err, config)
	}
}

func TestAFailingProxyIsWorthARetry(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("cursor") {
			http.Error(w, "<html>", http.StatusBadGateway)
		} else {
			_, _ = w.Write([]byte(`{"items":[{"id":"m1","later":true}],"next":"2"}`))
		}
	}))
	defer proxy.Close()
	reads, err := client.NewGateway(client.GatewayConfig{URL: proxy.URL, Token: "t"})
	require.NoError(t, err)
	var ids []string
	for mail, failure := range reads.OpenMail("p1", client.Recipient).All(t.Context()) {
		ids, err = append(ids, mail.ID), failure
	}
	require.Equal(t, []string{"m1", ""}, ids)
	require.ErrorIs(t, err, client.ErrUnavailable)
	require.ErrorContains(t, err, "502: Bad Gateway")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = reads.Lobby(ended, "p1")
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, client.ErrUnavailable)
}
