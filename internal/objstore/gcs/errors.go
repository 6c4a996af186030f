package gcs

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func classify(err error) (failure *objstore.Error, rejected bool) {
	if own, ok := errors.AsType[*objstore.Error](err); ok {
		return own, false
	}
	reply, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return objstore.TransportError(err), false
	}
	if reply.Message == "" { // the SDK leaves a failed download's body unparsed
		errors.As(googleapi.CheckResponseWithBody(&http.Response{StatusCode: reply.Code, Header: reply.Header}, []byte(reply.Body)), &reply)
	}
	var reason string
	if len(reply.Errors) > 0 {
		reason = reply.Errors[0].Reason
	}
	message := cmp.Or(reply.Message, strings.TrimSpace(reply.Body)) // which may be plain text
	failure = objstore.ReplyError(reply.Code, reply.Header, reason, reply.Header.Get("X-GUploader-UploadID"), message)
	switch reply.Code {
	case http.StatusPreconditionFailed:
		// Only Create sends a condition, but an organization's policy refuses with the same status.
		if reason != "orgPolicyConstraintFailed" {
			failure.Kind = errs.AlreadyExists
		}
	case http.StatusNotFound:
		// A missing bucket has the same status and reason, so only the words tell.
		if strings.HasPrefix(message, "No such object") {
			failure.Kind = errs.NotFound
		}
	}
	return failure, reply.Code == http.StatusUnauthorized || reason == "invalid_grant" // as the token exchange says it
}

// onObject refines the failure of a request that names an object. Emulators say
// no more than "Not Found" of a missing one.
func onObject(err error) error {
	if failure, ok := errors.AsType[*objstore.Error](err); ok && failure.Status == http.StatusNotFound && failure.Err.Error() == "Not Found" {
		failure.Kind = errs.NotFound
	}
	return err
}
