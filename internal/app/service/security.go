package service

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

// KafkaSecurity says how to reach a secured cluster.
type KafkaSecurity struct {
	TLS          bool   `name:"tls" help:"Use TLS to Kafka. A CA or certificate file implies it."`
	CAFile       string `name:"ca-file" placeholder:"FILE" help:"PEM certificates to trust in place of the system's."`
	CertFile     string `placeholder:"FILE" help:"PEM client certificate, for mutual TLS."`
	KeyFile      string `placeholder:"FILE" help:"PEM key of the client certificate."`
	SASL         string `name:"sasl" default:"none" enum:"none,plain,scram-sha-256,scram-sha-512" help:"SASL mechanism: ${enum}."`
	Username     string `placeholder:"NAME" help:"SASL user."`
	Password     string `placeholder:"SECRET" help:"SASL password. Prefer the file or the variable."`
	PasswordFile string `placeholder:"FILE" help:"File that holds the SASL password."`
}

func (s KafkaSecurity) tlsConfig() (*tls.Config, error) {
	if !s.TLS && s.CAFile == "" && s.CertFile == "" && s.KeyFile == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--kafka-ca-file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--kafka-ca-file: %s holds no PEM certificate", s.CAFile)
		}
	}
	if s.CertFile != "" || s.KeyFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--kafka-cert-file and --kafka-key-file: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (s KafkaSecurity) mechanism() (sasl.Mechanism, error) {
	password, err := Secret("--kafka-password", s.Password, s.PasswordFile)
	switch {
	case err != nil:
		return nil, err
	case s.SASL == "" || s.SASL == "none":
		if s.Username != "" || password != "" {
			return nil, errors.New("a Kafka user or password needs --kafka-sasl")
		}
		return nil, nil
	case s.Username == "" || password == "":
		return nil, errors.New("--kafka-sasl needs --kafka-username, and --kafka-password or --kafka-password-file")
	case s.SASL == "plain":
		return plain.Mechanism{Username: s.Username, Password: password}, nil
	}
	hash := scram.SHA256
	if s.SASL == "scram-sha-512" {
		hash = scram.SHA512
	}
	mechanism, err := scram.Mechanism(hash, s.Username, password)
	if err != nil {
		// The library's error quotes the password.
		return nil, errors.New("the Kafka user or password has a character that SCRAM forbids")
	}
	return mechanism, nil
}

func (f Flags) mongoURI() (string, error) {
	uri, err := Secret("--mongo-uri", f.MongoURI, f.MongoURIFile)
	if strings.Count(uri, "@") > 1 {
		// The driver would take the rest of such a password for a host name, look it up and print it.
		return "", errors.New("--mongo-uri has more than one @: write %40 for any in its user, password or options")
	}
	return uri, err
}

// Secret returns a flag's value, or the content of the file that its "-file" twin names.
func Secret(flag, value, file string) (string, error) {
	if file == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("give %s or %s-file, not both", flag, flag)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		// The name is left out: it may be the secret itself, given to the wrong flag.
		return "", fmt.Errorf("%s-file cannot be read: %w", flag, errors.Unwrap(err))
	}
	if value = strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n"); value == "" {
		return "", fmt.Errorf("%s-file: %s is empty", flag, file)
	}
	return value, nil
}
