//go:build apache

// Package security_test runs the real programs against servers that demand TLS and logins.
package security_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

const namespace stream.Namespace = "secured"

var mechanisms = map[string]string{
	"client": "plain", "gateway": "plain", "archiver": "plain", "trimmer": "plain", "projector": "scram-sha-256", "processor": "scram-sha-512",
}

func (s *secured) overTLS(address string, more ...string) []string {
	return append([]string{"--brokers", address, "--kafka-ca-file", s.authority.certFile}, more...)
}

func (s *secured) withCertificate(client *identity) []string {
	return s.overTLS(s.mutualTLS, "--kafka-cert-file", client.certFile, "--kafka-key-file", client.keyFile)
}

// as returns a principal's flags, with every secret in a file. Later flags override earlier ones.
func (s *secured) as(t *testing.T, user string, more ...string) []string {
	return append(s.overTLS(s.sasl, "--kafka-sasl", mechanisms[user], "--kafka-username", user,
		"--kafka-password-file", writeFile(t, password(user)+"\r\n"),
		s.loggedInAs(t, login(user)), "--log-level", "debug"), more...)
}

// satchel runs the CLI. Flags that name no database get this test's, never the default address.
func (s *secured) satchel(t *testing.T, stdin, command string, flags []string) (output string, exit int) {
	anonymous := []string{s.loggedInAs(t, nil)}
	stdout, stderr, exit := s.programs.CLI(t, stdin, slices.Concat(strings.Fields(command), anonymous, flags)...)
	require.NotContains(t, stdout+stderr, secretMark)
	return stdout + stderr, exit
}

func (s *secured) succeed(t *testing.T, stdin, command string, flags []string) string {
	output, exit := s.satchel(t, stdin, command, flags)
	require.Zero(t, exit, output)
	return output
}

func TestSecuredServers(t *testing.T) {
	s := startSecured(t)
	s.grantAsDocumented(t)
	deployer := s.withCertificate(issue(t, "deployer", s.authority))
	shipped, err := os.ReadFile("../../topics.yaml")
	require.NoError(t, err)
	small := strings.Replace(string(shipped), "partitions: 32", "partitions: 2", 1)
	require.Contains(t, s.succeed(t, "", "topics apply --file "+writeFile(t, small), deployer), "secured.events: created")

	t.Run("the deployer changes a setting over mutual TLS", func(t *testing.T) {
		changed := writeFile(t, strings.Replace(small, "86400000", "7200000", 1))
		require.Contains(t, s.succeed(t, "", "topics apply --file "+changed, deployer), "secured.results: updated")
	})
	t.Run("TLS alone", func(t *testing.T) {
		require.Contains(t, s.succeed(t, "", "topics apply", s.overTLS(s.tls)), "secured.events: unchanged")
	})
	if !testenv.OnPostgres() { // these reach no database
		t.Run("a Kafka refusal is one line", s.kafkaRefusals)
		t.Run("Kafka's certificates and password are followed", s.followedKafkaFiles)
		t.Run("a token file is followed", s.followedTokenFile)
		t.Run("a processor outlives its tokens", s.outlivedTokens)
	}
	t.Run("the database's files are followed", s.followedDatabaseFiles)
	t.Run("a refused service exits with one message", s.serviceRefusals)
	t.Run("the documented privileges suffice", s.documentedPrivileges)
	t.Run("a denied forward or dead letter stalls no lane", s.deniedDiversions)
	t.Run("the archiver and the trimmer work with their documented privileges", func(t *testing.T) {
		s.succeed(t, "", "archive --to file://"+t.TempDir(), s.as(t, "archiver"))
		output, exit := s.satchel(t, "", "trim --older-than 0s", s.as(t, "trimmer", s.loggedInAs(t, login("gateway"))))
		require.Equal(t, 1, exit, output)
		require.Regexp(t, "not authorized|permission denied", output)
		require.Regexp(t, "ledger events [1-9].*topic records [1-9].*closed escrows [1-9]", s.succeed(t, "", "trim --older-than 0s", s.as(t, "trimmer")))
	})
}

func (s *secured) kafkaRefusals(t *testing.T) {
	stranger := issue(t, "stranger", nil)
	wrong := []string{"--kafka-password-file", writeFile(t, secretMark+"-wrong")}
	for name, c := range map[string]struct {
		flags []string
		want  string
	}{
		"wrong PLAIN password":     {s.as(t, "client", wrong...), "authentication failed"},
		"wrong SCRAM-256 password": {s.as(t, "projector", wrong...), "authentication failed"},
		"wrong SCRAM-512 password": {s.as(t, "processor", wrong...), "authentication failed"},
		"unknown user":             {s.as(t, "processor", "--kafka-username", "nobody"), "authentication failed"},
		"no login":                 {s.overTLS(s.sasl), "needs other TLS or SASL settings"},
		"a login where none is due": {
			s.overTLS(s.tls, "--kafka-sasl", "plain", "--kafka-username", "client", "--kafka-password", password("client")),
			"it does not use SASL on this port",
		},
		"no TLS":                       {[]string{"--brokers", s.tls}, "it expects TLS on this port"},
		"TLS where none is due":        {s.overTLS(s.plaintext), "needs other TLS or SASL settings"},
		"another authority":            {[]string{"--brokers", s.tls, "--kafka-ca-file", stranger.certFile}, "its TLS certificate is not trusted"},
		"system authorities":           {[]string{"--brokers", s.tls, "--kafka-tls"}, "its TLS certificate is not trusted"},
		"another host name":            {s.overTLS(strings.Replace(s.tls, "127.0.0.1", "localhost", 1)), "its TLS certificate is not trusted"},
		"no client certificate":        {s.overTLS(s.mutualTLS), "check the client certificate"},
		"a foreign certificate":        {s.withCertificate(issue(t, "deployer", stranger)), "check the client certificate"},
		"a wrong client secret":        {s.withOAuth(t, "processor", wrong...), "--kafka-token-url answered"},
		"a token for another audience": {s.withOAuth(t, "processor", "--kafka-token-param", "audience=other"), "the broker turned the token down"},
		"no right to the topic":        {s.as(t, "client"), "Topic Authorization Failed"},
	} {
		t.Run(name, func(t *testing.T) {
			output, exit := s.satchel(t, "", "topics apply", c.flags)
			require.Equal(t, 1, exit)
			require.Contains(t, output, c.want)
			require.Equal(t, 1, strings.Count(output, "\n"), output)
			require.Contains(t, manual(t), c.want)
		})
	}
}

func (s *secured) serviceRefusals(t *testing.T) {
	t.Setenv("SATCHEL_READ_TOKEN", readToken)
	wrongPassword := []string{s.loggedInAs(t, url.UserPassword("processor", secretMark+"-wrong"))}
	scheme, refused, anonymous := "mongodb", "MongoDB refused the login", "MongoDB needs a login"
	advice := ": check the user, the password and authSource in its URI"
	if testenv.OnPostgres() {
		scheme, refused, anonymous = "postgres", "PostgreSQL refused the login", "password authentication failed"
		advice = ` (password authentication failed for user "processor"): check the user, the password and the database in its URI`
	}
	for want, flags := range map[string][]string{
		"authentication failed": {"--kafka-password-file", writeFile(t, secretMark+"-wrong")},
		refused:                 wrongPassword,
		anonymous:               {s.loggedInAs(t, nil)},
	} {
		for _, program := range services {
			t.Run(program+" "+want, func(t *testing.T) {
				p := s.programs.Launch(t, program, s.as(t, program, flags...)...)
				testenv.Eventually(t, program+" to exit", p.Ended)
				require.Error(t, p.Wait())
				lines := strings.Split(strings.TrimSpace(p.Output()), "\n")
				require.Contains(t, lines[len(lines)-1], want)
				require.NotContains(t, p.Output(), secretMark)
			})
		}
	}
	output, exit := s.satchel(t, "", "republish", s.as(t, "processor", wrongPassword...))
	require.Equal(t, 1, exit)
	require.Equal(t, "satchel: "+refused+advice+"\n", output)

	// Misread, this unescaped password would still lead to this test's own server.
	unescaped := uriFlag(t, scheme+"://processor:"+secretMark+"@"+s.database+"/x@"+s.database)
	output, exit = s.satchel(t, "", "republish", []string{unescaped})
	require.Equal(t, 1, exit)
	require.Contains(t, output, "write %40")
}

var services = []string{"processor", "projector", "gateway"}

func (s *secured) documentedPrivileges(t *testing.T) {
	// A gateway with a provider prepares its own records, and calls the provider only for a sign-in.
	provider := httptest.NewServer(http.NotFoundHandler())
	defer provider.Close()
	ownFlags := map[string][]string{
		"projector": {"--audit-ttl", "24h"},
		"gateway": {
			"--read-token-file", writeFile(t, readToken+"\n"), "--write-token-file", writeFile(t, writeToken+"\n"),
			"--oidc-issuer", provider.URL, "--oidc-client-id", "satchel", "--public-url", provider.URL,
		},
	}
	running := map[string]*testenv.Process{}
	for _, program := range services {
		running[program] = s.programs.Start(t, program, s.as(t, program, ownFlags[program]...)...)
	}
	const commands = `{"requestId":"r1","playerId":"p1","type":"grant","payload":{"currencies":{"gold":1000}}}
{"requestId":"r2","playerId":"p1","type":"shop.buy","payload":{"offerId":"potion","count":2}}
{"requestId":"r3","playerId":"p1","type":"item.use","payload":{"templateId":"1001","count":1}}
{"requestId":"r4","playerId":"p1","type":"consume","payload":{"items":[{"templateId":"1001","quantity":1}]}}
{"requestId":"r5","playerId":"p1","type":"mail.send","payload":{"to":"p2","goods":{"currencies":{"gold":5}},"expiresInSeconds":1}}
`
	require.Equal(t, 5, strings.Count(s.succeed(t, commands, "send", s.as(t, "client")), `"status":"applied"`))

	// A misplaced command, a dead letter and the mail's expiry use the processor's other rights.
	log := kafkalog.New(kafkalog.Config{Brokers: []string{s.plaintext}})
	defer log.Close()
	home := stream.PartitionOf("p1", 2)
	streamtest.Append(t, log, namespace.Commands(), 1-home, "garbage",
		`{"requestId":"misplaced","playerId":"p1","type":"grant","payload":{"currencies":{"gold":1}}}`)
	for text, topic := range map[string]string{
		`"misplaced"`: namespace.Results(), `"system.`: namespace.Events(), `"cause"`: namespace.DeadLetters(),
	} {
		testenv.Eventually(t, text+" in "+topic, func() bool {
			records := append(streamtest.Records(t, log, topic, 0), streamtest.Records(t, log, topic, 1)...)
			return slices.ContainsFunc(streamtest.Values(records), func(value string) bool { return strings.Contains(value, text) })
		})
	}
	s.awaitReportedOffset(t, home)

	gateway := running["gateway"]
	require.Contains(t, call(t, gateway, http.MethodPost, "/v1/commands", writeToken,
		`{"requestId":"by-http","playerId":"p1","type":"grant","payload":{"currencies":{"gold":1}}}`), `"applied"`)
	for path, want := range map[string]string{
		"/v1/players/p1/history": "by-http", "/v1/players/p1/lobby": "gold", "/v1/economy/assets": "gold",
		"/v1/dead-letters": "cause", "/v1/partitions": "position", "/v1/views": "audit",
	} {
		testenv.Eventually(t, want+" at "+path, func() bool {
			return strings.Contains(strings.ToLower(call(t, gateway, http.MethodGet, path, readToken, "")), want)
		})
	}

	t.Run("and the doctor knows who has which", func(t *testing.T) {
		for _, login := range services {
			for _, role := range services {
				output, _ := s.satchel(t, "", "doctor --role "+role, s.as(t, login))
				for _, server := range []string{"kafka", "database"} {
					want := map[bool]string{true: "ok", false: "danger"}[login == role]
					if server == "kafka" && login == "processor" && role == "projector" {
						want = "ok" // it reads the events too
					}
					require.Regexp(t, want+" +"+server+" privileges", output, "%s as %s", login, role)
				}
			}
		}
		output, _ := s.satchel(t, "", "doctor", s.as(t, "processor",
			"--kafka-password-file", writeFile(t, secretMark+"-wrong"), s.loggedInAs(t, url.UserPassword("processor", secretMark+"-wrong"))))
		require.Regexp(t, `^danger +kafka\n.*authentication failed.*\n.*\ndanger +database\n.*refused the login`, output)
	})
	t.Run("and a client cannot read the dead letters", func(t *testing.T) {
		output, exit := s.satchel(t, "", "dead-letters list", s.as(t, "client"))
		require.Equal(t, 1, exit)
		require.Contains(t, output, "Topic Authorization Failed")
	})
	t.Run("and the projector cannot send commands", func(t *testing.T) {
		output, exit := s.satchel(t, commands, "send", s.as(t, "projector"))
		require.Equal(t, 1, exit)
		require.Contains(t, output, "Topic Authorization Failed")
	})

	t.Run("and the gateway cannot write the state", func(t *testing.T) {
		output, exit := s.satchel(t, "", "replay --all", s.as(t, "processor", s.loggedInAs(t, login("gateway"))))
		require.Equal(t, 1, exit)
		require.Regexp(t, "not authorized|permission denied", output)
	})
	if testenv.OnPostgres() {
		t.Run("and the repairs work as the processor", func(t *testing.T) {
			for _, command := range []string{"replay --all", "verify", "show p1"} {
				s.succeed(t, "", command, s.as(t, "processor"))
			}
			require.Contains(t, s.succeed(t, commands, "send", s.as(t, "client")), `"duplicate":true`)
		})
	}

	for program, p := range running {
		testenv.Eventually(t, program+" to be ready", func() bool {
			status, _ := p.Get("/readyz")
			return status == http.StatusOK
		})
		for _, path := range []string{"/readyz", "/metrics"} {
			status, body := p.Get(path)
			require.Equal(t, http.StatusOK, status, body)
			require.NotContains(t, body, secretMark)
		}
		require.NoError(t, p.Signal(syscall.SIGTERM))
		require.NoError(t, p.Wait())
		require.NotContains(t, p.Output(), secretMark)
		require.NotRegexp(t, "(?i)authoriz|permission denied|must be owner", p.Output(), "%s lacked a privilege", program)
	}
}

const readToken, writeToken = secretMark + "-token-for-reading", secretMark + "-token-for-writing"

func call(t *testing.T, gateway *testenv.Process, method, path, token, body string) string {
	request, err := http.NewRequestWithContext(t.Context(), method, gateway.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { require.NoError(t, response.Body.Close()) }()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", path, text)
	return string(text)
}

func (s *secured) awaitReportedOffset(t *testing.T, partition int) {
	admin, err := kgo.NewClient(kgo.SeedBrokers(s.plaintext))
	require.NoError(t, err)
	defer admin.Close()
	testenv.Eventually(t, "the processor to report an offset to its group", func() bool {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group = string(namespace) + ".processor"
		request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: namespace.Commands(), Partitions: []int32{int32(partition)}}}
		response, err := request.RequestWith(t.Context(), admin)
		require.NoError(t, err)
		return response.Topics[0].Partitions[0].Offset > 0
	})
}
