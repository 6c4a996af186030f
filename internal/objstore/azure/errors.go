package azure

import (
	"encoding/xml"
	"errors"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func classify(err error) (failure *objstore.Error, rejected bool) {
	if own, ok := errors.AsType[*objstore.Error](err); ok {
		return own, false
	}
	reply, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return objstore.TransportError(err), false
	}
	header := reply.RawResponse.Header
	failure = objstore.ReplyError(reply.StatusCode, header, reply.ErrorCode, header.Get("x-ms-request-id"), message(reply.RawResponse))
	switch reply.ErrorCode {
	case "BlobNotFound":
		failure.Kind = errs.NotFound
	case "BlobAlreadyExists", "ConditionNotMet": // only Create sends a condition
		failure.Kind = errs.AlreadyExists
	case "DirectoryIsNotEmpty", "DirectoryNotEmpty":
		failure.Kind = errs.NotEmpty
	case "ServerBusy":
		failure.Kind = errs.Throttled
	case "FeatureNotYetSupportedForHierarchicalNamespaceAccounts", "BlobApiNotYetSupportedForHierarchicalNamespaceAccounts":
		failure.Kind = errs.Unsupported
	case "AuthenticationFailed", "AuthorizationFailure":
		rejected = true
	}
	return failure, rejected || reply.StatusCode == http.StatusUnauthorized
}

// message returns the first line of the store's explanation. The others repeat
// the request id and the time.
func message(resp *http.Response) string {
	var document struct{ Message string }
	body, err := runtime.Payload(resp)
	if err != nil || xml.Unmarshal(body, &document) != nil {
		return ""
	}
	line, _, _ := strings.Cut(strings.TrimSpace(document.Message), "\n")
	return line
}
