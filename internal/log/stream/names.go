package stream

// Namespace prefixes topics, groups and databases.
type Namespace string

// Commands is the topic that game servers write.
func (n Namespace) Commands() string { return string(n) + ".commands" }

// Events is the permanent record.
func (n Namespace) Events() string { return string(n) + ".events" }

// Results is the default topic for answers.
func (n Namespace) Results() string { return string(n) + ".results" }

// DeadLetters keeps the records that cannot be answered.
func (n Namespace) DeadLetters() string { return string(n) + ".dead-letters" }

// Processors is the consumer group that shares out the commands.
func (n Namespace) Processors() string { return string(n) + ".processor" }
