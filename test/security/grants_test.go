//go:build apache

package security_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/harness/testenv"
)

var grantRow = regexp.MustCompile("(?m)^\\| (\\w+) \\| (topic|group|database) `NS(.*?)(\\*?)` \\| (.+) \\|$")

func manual(t *testing.T) string {
	text, err := os.ReadFile("../../docs/security.md")
	require.NoError(t, err)
	return string(text)
}

// grantAsDocumented gives each principal what the manual's tables list, and nothing else.
func (s *secured) grantAsDocumented(t *testing.T) {
	var acls kmsg.CreateACLsRequest
	privileges := map[string]bson.A{}
	for _, row := range grantRow.FindAllStringSubmatch(manual(t), -1) {
		principal, kind, name, prefixed, actions := row[1], row[2], string(namespace)+row[3], row[4] != "", strings.Split(row[5], ", ")
		if kind == "database" {
			privileges[principal] = append(privileges[principal], bson.M{"resource": bson.M{"db": name, "collection": ""}, "actions": actions})
			continue
		}
		for _, action := range actions {
			acl := kmsg.CreateACLsRequestCreation{
				Principal: "User:" + principal, Host: "*", PermissionType: kmsg.ACLPermissionTypeAllow,
				ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
			}
			if prefixed {
				acl.ResourcePatternType = kmsg.ACLResourcePatternTypePrefixed
			}
			require.NoError(t, acl.ResourceType.UnmarshalText([]byte(kind)))
			require.NoError(t, acl.Operation.UnmarshalText([]byte(action)))
			acls.Creations = append(acls.Creations, acl)
		}
	}
	s.createACLs(t, &acls)
	if testenv.OnPostgres() {
		return
	}

	admin := s.connectMongo(t, login("root")).Database("admin")
	for principal, granted := range privileges {
		for _, command := range []bson.D{
			{{Key: "createRole", Value: principal}, {Key: "privileges", Value: granted}, {Key: "roles", Value: bson.A{}}},
			{{Key: "createUser", Value: principal}, {Key: "pwd", Value: password(principal)}, {Key: "roles", Value: bson.A{principal}}},
		} {
			require.NoError(t, admin.RunCommand(t.Context(), command).Err())
		}
	}
}

func (s *secured) createACLs(t *testing.T, acls *kmsg.CreateACLsRequest) {
	admin, err := kgo.NewClient(kgo.SeedBrokers(s.plaintext))
	require.NoError(t, err)
	defer admin.Close()
	countHeld := func() int {
		all := kmsg.DescribeACLsRequest{
			ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
			Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
		}
		held, err := all.RequestWith(t.Context(), admin)
		require.NoError(t, err)
		count := 0
		for _, resource := range held.Resources {
			count += len(resource.ACLs)
		}
		return count
	}
	want := countHeld() + len(acls.Creations)
	created, err := acls.RequestWith(t.Context(), admin)
	require.NoError(t, err)
	for _, result := range created.Results {
		require.Zero(t, result.ErrorCode)
	}
	testenv.Eventually(t, "the broker to hold the ACLs", func() bool { return countHeld() == want })
}
