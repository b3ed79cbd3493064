package commands

// AdminRefund mails the player goods that they had lost. Its Instances are destroyed ones, which come back.
type AdminRefund struct {
	Goods Goods `json:"goods"`
}

// CommandType is "admin.refund".
func (AdminRefund) CommandType() string { return "admin.refund" }
