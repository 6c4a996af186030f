package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/azure"
	"github.com/lakegate/lakegate/internal/objstore/gcs"
	"github.com/lakegate/lakegate/internal/objstore/hdfs"
	"github.com/lakegate/lakegate/internal/objstore/local"
	"github.com/lakegate/lakegate/internal/objstore/s3"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// OpenStorage returns a client of every store that cfg names, and of local
// files. It waits for no store and no credential. It reaches an HDFS only if cfg
// names it or it holds one of the locations. login may be nil.
func OpenStorage(cfg *config.Config, locations []string, login *kerberos.Login, log *slog.Logger, metrics prometheus.Registerer) (client *objstore.Client, err error) {
	stores, hadoop, err := withHDFS(cfg.Storage, locations)
	if err != nil {
		return nil, err
	}
	if _, ok := cfg.StorageFor("file:///"); !ok {
		stores = append(slices.Clip(stores), config.Storage{Prefix: "file:///", Location: objstore.Location{Scheme: objstore.SchemeFile}})
	}
	var mounts []objstore.Mount
	defer func() {
		for _, m := range mounts {
			if client == nil {
				err = errors.Join(err, m.Driver.Close())
			}
		}
	}()
	for _, s := range stores {
		driver, err := openDriver(s, hdfs.Options{Settings: hadoop, Login: login}, log)
		if err != nil {
			return nil, fmt.Errorf("storage %s: %w", s.Prefix, err)
		}
		mounts = append(mounts, objstore.Mount{Prefix: s.Prefix, Driver: driver, Policies: map[objstore.Caller]objstore.Policy{
			objstore.Serving:  limit(s.Limits.Serving),
			objstore.Recycler: limit(s.Limits.Recycler),
		}})
	}
	return objstore.New(objstore.Options{Mounts: mounts, Logger: log, Registerer: metrics})
}

// catalogLocations returns all that any catalog may touch.
func (a *App) catalogLocations() (all []string) {
	for _, c := range a.cfg.Catalogs {
		all = append(all, (&mount{cfg: c}).locations()...)
	}
	return all
}

func limit(r config.Rates) objstore.Policy {
	return objstore.Limit(objstore.Limits{
		ReadsPerSecond: r.ReadsPerSecond, WritesPerSecond: r.WritesPerSecond, BytesPerSecond: int64(r.BytesPerSecond),
	})
}

func openDriver(s config.Storage, hadoop hdfs.Options, log *slog.Logger) (objstore.Driver, error) {
	wire, chain := transport.Options{CAFile: s.CAFile}, s.Credentials == config.DefaultCredentials
	vend := cmp.Or(s.Vend, &config.Vend{})
	switch s.Location.Scheme {
	case objstore.SchemeS3:
		return s3.New(s3.Options{
			Bucket: s.Location.Bucket, Endpoint: s.Endpoint, Region: s.Region, PathStyle: s.PathStyle,
			AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey, SessionToken: s.SessionToken,
			WebIdentityToken: s.WebIdentityToken, Credentials: s.Credentials,
			RoleARN: s.RoleARN, ExternalID: s.ExternalID, STSEndpoint: s.STSEndpoint,
			VendRoleARN: vend.RoleARN, VendSTSEndpoint: vend.STSEndpoint,
			Transport: wire, Renewal: s.Renewal.Policy(), Logger: log,
		})
	case objstore.SchemeAzure:
		return azure.New(azure.Options{
			Store: s.Location, Endpoint: s.Endpoint, VendWholeContainer: vend.WholeContainer,
			Credentials: azure.Credentials{
				AccountKey: s.AccountKey, SASToken: s.SASToken, Default: chain,
				TenantID: s.TenantID, ClientID: s.ClientID, ClientSecret: s.ClientSecret, AuthorityHost: s.AuthorityHost,
			},
			Transport: wire, Renewal: s.Renewal.Policy(), Logger: log,
		})
	case objstore.SchemeGCS:
		return gcs.New(gcs.Options{
			Store: s.Location, Endpoint: s.Endpoint, Vends: s.Vend != nil, STSEndpoint: vend.STSEndpoint,
			Credentials: gcs.Credentials{ServiceAccountKey: s.ServiceAccountKey, Default: chain},
			Transport:   wire, Renewal: s.Renewal.Policy(), Logger: log,
		})
	case objstore.SchemeHDFS:
		l, err := objstore.ParseLocation(s.Prefix) // again, now that the name services are known
		if err != nil {
			return nil, err
		}
		hadoop.Authority = l.Bucket
		return hdfs.New(hadoop)
	default:
		return local.New(), nil
	}
}
