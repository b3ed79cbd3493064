//go:build apache

package security_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

// deniedDiversions takes rights away for good, so it runs last.
func (s *secured) deniedDiversions(t *testing.T) {
	denyWrites := func(topic string) {
		s.createACLs(t, &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
			Principal: "User:processor", Host: "*", PermissionType: kmsg.ACLPermissionTypeDeny, Operation: kmsg.ACLOperationWrite,
			ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		}}})
	}
	log := kafkalog.New(kafkalog.Config{Brokers: []string{s.plaintext}})
	defer log.Close()
	p := s.programs.Start(t, "processor", s.as(t, "processor", "--lanes", "1")...)
	const command = `{"requestId":"denied","playerId":"p1","type":"grant","payload":{"currencies":{"gold":1}}}`
	away := 1 - stream.PartitionOf("p1", 2)

	denyWrites(namespace.Commands())
	streamtest.Append(t, log, namespace.Commands(), away, command)
	testenv.Eventually(t, "a dead letter for the forward", func() bool {
		return strings.Contains(s.succeed(t, "", "dead-letters list --json", s.as(t, "gateway")), "Topic Authorization Failed")
	})

	denyWrites(namespace.DeadLetters())
	streamtest.Append(t, log, namespace.Commands(), away, "garbage")
	testenv.Eventually(t, "the partition to stop", func() bool {
		_, body := p.Get("/readyz")
		return strings.Contains(body, "is stopped") && strings.Contains(body, "Topic Authorization Failed")
	})
	require.Contains(t, s.succeed(t, command, "send", s.as(t, "client")), `"status":"applied"`, "the lane's other partition goes on")
	testenv.Eventually(t, "a skip that prints its letter", func() bool {
		output, exit := s.satchel(t, "", "partition skip --partition "+strconv.Itoa(away), s.as(t, "processor"))
		return exit == 0 && strings.Contains(output, `"size":7`)
	})
	testenv.Eventually(t, "the processor to be ready", func() bool {
		status, _ := p.Get("/readyz")
		return status == http.StatusOK
	})
}
