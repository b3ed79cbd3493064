package kafkalog

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

// maxResponseBytes is above anything a broker sends by default, and stops a stray server's bytes
// from being taken for a length.
const maxResponseBytes = 128 << 20

const maxLoginMillis = 24 * 60 * 60 * 1000

// conn is a connection that carries one request at a time.
type conn struct {
	*protocol.Conn
	// socket lies under any TLS. Closing it interrupts a request without waiting for the peer.
	socket    net.Conn
	format    *kmsg.RequestFormatter
	idleSince time.Time
	// mutedUntil is when a broker that has throttled the connection will read from it again.
	mutedUntil time.Time
	// retireAt is halfway through the login's lifetime, or zero if the broker set none.
	retireAt time.Time
}

func dial(ctx context.Context, config Config, address string) (*conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	wire := socket
	if config.TLS != nil {
		settings := config.TLS.Clone()
		if settings.ServerName == "" {
			settings.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled
		}
		if verify := settings.VerifyConnection; verify != nil {
			// crypto/tls would not tell it the name to check when that is an IP address.
			settings.VerifyConnection = func(state tls.ConnectionState) error {
				state.ServerName = settings.ServerName
				return verify(state)
			}
		}
		wire = tls.Client(socket, settings)
	}
	c := &conn{Conn: protocol.NewConn(wire, config.ClientID), socket: socket, format: kmsg.NewRequestFormatter(kmsg.FormatterClientID(config.ClientID))}
	err = c.use(ctx, func(c *conn) error {
		if err := c.agreeVersions(); err != nil {
			return explainHandshake(err)
		}
		if config.SASL == nil {
			return nil
		}
		return c.logIn(ctx, config.SASL)
	})
	return c, err
}

// use runs talk until ctx ends. After an error the connection is closed.
func (c *conn) use(ctx context.Context, talk func(*conn) error) error {
	stop := context.AfterFunc(ctx, c.drop)
	err := talk(c)
	if !stop() {
		return context.Cause(ctx)
	}
	if err != nil {
		c.drop()
	}
	return err
}

func (c *conn) drop() { _ = c.socket.Close() }

// worn reports whether a new connection, with a new login, should take this one's place.
func (c *conn) worn() bool {
	return time.Since(c.idleSince) > maxIdleTime || !c.retireAt.IsZero() && time.Now().After(c.retireAt)
}

func (c *conn) agreeVersions() error {
	response, err := roundTrip[*apiversions.Response](c, &apiversions.Request{})
	if err != nil {
		return err
	}
	versions := map[protocol.ApiKey]int16{}
	for _, api := range response.ApiKeys {
		key := protocol.ApiKey(api.ApiKey)
		if key == protocol.Metadata && api.MaxVersion < metadataVersion {
			return refused(errors.New("it has no topic ids: Satchel needs Kafka 2.8 or later"))
		}
		versions[key] = key.SelectVersion(api.MinVersion, api.MaxVersion)
	}
	c.SetVersions(versions)
	return codeError(response.ErrorCode, "")
}

// explainHandshake marks the failures of a first request that only other TLS settings can mend.
func explainHandshake(err error) error {
	var (
		untrusted *tls.CertificateVerificationError
		notTLS    tls.RecordHeaderError
		alert     *net.OpError
	)
	switch {
	case errors.As(err, &untrusted):
		return refused(fmt.Errorf("its TLS certificate is not trusted: %w", untrusted.Err))
	case errors.As(err, &notTLS):
		return refused(errors.New("it does not speak TLS on this port"))
	case errors.As(err, &alert) && alert.Op == "remote error":
		return refused(fmt.Errorf("the TLS handshake failed, so check the client certificate: %w", alert.Err))
	case strings.Contains(err.Error(), "expecting TLS"): // kafka-go has no type for it
		return refused(errors.New("it expects TLS on this port"))
	default:
		return err
	}
}

func (c *conn) logIn(ctx context.Context, mechanism sasl.Mechanism) error {
	offer, err := roundTrip[*saslhandshake.Response](c, &saslhandshake.Request{Mechanism: mechanism.Name()})
	switch {
	case err != nil:
		return err
	case kafka.Error(offer.ErrorCode) == kafka.UnsupportedSASLMechanism:
		return refused(fmt.Errorf("it offers SASL %s, not %s", strings.Join(offer.Mechanisms, " and "), mechanism.Name()))
	case offer.ErrorCode != 0:
		return refused(errors.New("it does not use SASL on this port"))
	}
	session, message, err := mechanism.Start(ctx)
	if errors.Is(err, errNoToken) || errors.Is(err, stream.ErrRefused) {
		return err
	}
	for done := false; err == nil && !done; {
		sent := time.Now()
		challenge, sendErr := roundTrip[*saslauthenticate.Response](c, &saslauthenticate.Request{AuthBytes: message})
		if sendErr != nil {
			return sendErr
		}
		if challenge.ErrorCode != 0 {
			return refused(fmt.Errorf("SASL %s authentication failed: check the credentials, and what they may do", mechanism.Name()))
		}
		if challenge.SessionLifetimeMs > 0 {
			// A token that never expires has a lifetime that no Duration holds.
			c.retireAt = sent.Add(time.Duration(min(challenge.SessionLifetimeMs, maxLoginMillis)) * time.Millisecond / 2)
		}
		done, message, err = session.Next(ctx, challenge.AuthBytes)
	}
	if err != nil {
		return refused(fmt.Errorf("SASL %s authentication failed: %w", mechanism.Name(), err))
	}
	return nil
}

// roundTrip sends one of kafka-go's requests.
func roundTrip[Response protocol.Message](c *conn, request protocol.Message) (Response, error) {
	message, err := c.RoundTrip(request)
	c.mute(throttleMillis(message))
	response, _ := message.(Response)
	return response, err
}

func (c *conn) mute(millis int32) {
	if millis > 0 {
		c.mutedUntil = time.Now().Add(time.Duration(millis) * time.Millisecond)
	}
}

// rawRoundTrip sends the requests that kafka-go cannot serve: for one, its Metadata stops short of
// topic ids, and its Fetch holds 64 KiB for every record batch, however small.
func (c *conn) rawRoundTrip(request kmsg.Request, response kmsg.Response) error {
	if _, err := c.Write(c.format.AppendRequest(nil, request, 0)); err != nil {
		return err
	}
	var length [4]byte
	if _, err := io.ReadFull(c, length[:]); err != nil {
		return err
	}
	header := uint32(4) // the correlation id
	if request.IsFlexible() {
		header++ // and a count of tags, of which the protocol defines none
	}
	size := binary.BigEndian.Uint32(length[:])
	if size < header || size > maxResponseBytes {
		return fmt.Errorf("a response of %d bytes is not valid", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(c, body); err != nil {
		return err
	}
	response.SetVersion(request.GetVersion())
	err := response.ReadFrom(body[header:])
	if throttled, ok := response.(kmsg.ThrottleResponse); ok && err == nil {
		millis, _ := throttled.Throttle()
		c.mute(millis)
	}
	return err
}
