//go:build apache

package security_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/testenv"
)

// secretMark is in every password, right or wrong, and survives URI encoding.
const secretMark = "s3cr3t"

func password(user string) string { return secretMark + "@" + user + "/x" }

// secured is an Apache Kafka and a database that both demand logins.
type secured struct {
	authority *identity
	programs  *testenv.Env
	// Kafka's listeners. Those that ask for no identity give full rights, for the test's own use.
	plaintext, tls, mutualTLS, sasl, oauth string
	database                               string
	issuer                                 *issuer
}

func freeAddress(t *testing.T) string {
	port, err := servers.ClaimPort(0)
	require.NoError(t, err)
	return servers.Address(port)
}

func startSecured(t *testing.T) *secured {
	s := &secured{authority: issue(t, "authority", nil), tls: freeAddress(t), mutualTLS: freeAddress(t), sasl: freeAddress(t), oauth: freeAddress(t), issuer: startIssuer(t)}
	server := issue(t, "server", s.authority)
	if testenv.OnPostgres() {
		s.startPostgres(t, server)
		s.startKafka(t, server)
	} else {
		mongod := s.startMongo(t, server)
		s.startKafka(t, server)
		s.initiateMongo(t, mongod)
	}
	s.programs = &testenv.Env{Env: &service.Env{Namespace: namespace}, Brokers: s.plaintext}
	return s
}

func (s *secured) startKafka(t *testing.T, server *identity) {
	listeners := fmt.Sprintf("{listener},TLS://%s,MUTUAL://%s,SASL://%s,OAUTH://%s", s.tls, s.mutualTLS, s.sasl, s.oauth)
	const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	kafka, err := servers.StartKafka(t.Context(), servers.KafkaConfig{
		Dir: t.TempDir(), Jars: os.Getenv("SATCHEL_TEST_KAFKA_JARS"),
		Properties: map[string]string{
			"listeners": listeners + ",{controller}", "advertised.listeners": listeners,
			"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL,OAUTH:SASL_SSL",

			"ssl.keystore.type": "PEM", "ssl.keystore.location": server.bothFile,
			"ssl.truststore.type": "PEM", "ssl.truststore.location": s.authority.certFile,
			"listener.name.mutual.ssl.client.auth": "required", "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/,DEFAULT",

			"sasl.enabled.mechanisms":                           "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
			"listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
			"listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
			"listener.name.sasl.plain.sasl.jaas.config": "org.apache.kafka.common.security.plain.PlainLoginModule required " +
				fmt.Sprintf("user_client=%q user_gateway=%q user_archiver=%q user_trimmer=%q;",
					password("client"), password("gateway"), password("archiver"), password("trimmer")),

			"listener.name.oauth.sasl.enabled.mechanisms":                        "OAUTHBEARER",
			"listener.name.oauth.oauthbearer.sasl.jaas.config":                   "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;",
			"listener.name.oauth.oauthbearer.sasl.server.callback.handler.class": "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler",
			"listener.name.oauth.oauthbearer.connections.max.reauth.ms":          "3600000",
			"sasl.oauthbearer.jwks.endpoint.url":                                 s.issuer.URL + "/keys", "sasl.oauthbearer.clock.skew.seconds": "0",
			"sasl.oauthbearer.expected.audience": "kafka", "sasl.oauthbearer.expected.issuer": s.issuer.URL,

			"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users": "User:ANONYMOUS",
		},
		JavaArgs: []string{"-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + s.issuer.URL + "/keys"},
		FormatArgs: []string{
			"--add-scram", "SCRAM-SHA-512=[name=processor,password=" + password("processor") + "]",
			"--add-scram", "SCRAM-SHA-256=[name=projector,password=" + password("projector") + "]",
		},
	})
	require.NoError(t, err)
	t.Cleanup(kafka.Kill)
	s.plaintext = kafka.Addresses[0]
}

// startMongo does without servers.StartMongo, which sets a server up with no TLS and no login.
func (s *secured) startMongo(t *testing.T, server *identity) *servers.Process {
	s.database = freeAddress(t)
	host, port, err := net.SplitHostPort(s.database)
	require.NoError(t, err)
	mongod := &servers.Process{Path: "mongod", Log: filepath.Join(t.TempDir(), "mongod.log"), Args: []string{
		"--bind_ip", host, "--port", port, "--nounixsocket", "--dbpath", t.TempDir(), "--wiredTigerCacheSizeGB", "0.25",
		"--replSet", "secured", "--auth", "--keyFile", writeFile(t, rand.Text()),
		"--tlsMode", "requireTLS", "--tlsCertificateKeyFile", server.bothFile, "--tlsCAFile", s.authority.certFile,
		"--tlsAllowConnectionsWithoutCertificates",
	}}
	require.NoError(t, mongod.Start())
	t.Cleanup(mongod.Kill)
	return mongod
}

func (s *secured) mongoURI(user *url.Userinfo) string {
	query := url.Values{"directConnection": {"true"}, "tls": {"true"}, "tlsCAFile": {s.authority.certFile}}
	return (&url.URL{Scheme: "mongodb", User: user, Host: s.database, Path: "/", RawQuery: query.Encode()}).String()
}

// loggedInAs returns the flag that leads to the database as a user, or as none.
func (s *secured) loggedInAs(t *testing.T, user *url.Userinfo) string {
	if testenv.OnPostgres() {
		return uriFlag(t, s.postgresURI(user))
	}
	return uriFlag(t, s.mongoURI(user))
}

func uriFlag(t *testing.T, uri string) string {
	return fmt.Sprintf("--%s-uri-file=%s", testenv.Store(), writeFile(t, uri+"\n"))
}

func login(user string) *url.Userinfo { return url.UserPassword(user, password(user)) }

func (s *secured) connectMongo(t *testing.T, user *url.Userinfo) *mongo.Client {
	client, err := mongo.Connect(options.Client().ApplyURI(s.mongoURI(user)))
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		_ = client.Disconnect(ctx) // the server may have gone first
	})
	return client
}

// initiateMongo makes the first user, which mongod allows from loopback while it has none.
func (s *secured) initiateMongo(t *testing.T, mongod *servers.Process) {
	admin := s.connectMongo(t, nil).Database("admin")
	for _, command := range []bson.D{
		{{Key: "replSetInitiate", Value: bson.M{"_id": "secured", "members": bson.A{bson.M{"_id": 0, "host": s.database}}}}},
		{{Key: "createUser", Value: "root"}, {Key: "pwd", Value: password("root")}, {Key: "roles", Value: bson.A{"root"}}},
	} {
		require.NoError(t, mongod.Await(t.Context(), func(context.Context) error { // not cut short, or it could succeed unseen
			return admin.RunCommand(t.Context(), command).Err()
		}))
	}
}
