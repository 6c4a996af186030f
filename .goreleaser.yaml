# docs/install.md says how to run this.
version: 2
project_name: lakegate

before:
  hooks:
    - mkdir -p bin/completions
    - sh -ec 'for shell in bash zsh fish; do go run ./cmd/lakegate completion $shell >bin/completions/lakegate.$shell; done'

env:
  - CGO_ENABLED=0

builds:
  - main: ./cmd/lakegate
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    flags:
      - -buildvcs=true # which gives the binary its version
      - "-trimpath={{ not .IsSnapshot }}" # it would keep a snapshot from using the build cache
    ldflags: [-s, -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - docs/*.{md,png,svg}
      - { src: deploy/lakegate.yaml, strip_parent: true }
      - { src: deploy/systemd/*, dst: systemd, strip_parent: true }
      - { src: bin/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The lakegate authors
    section: database
    license: Apache-2.0
    description: |-
      lakehouse catalog gateway
      Serves the Iceberg REST protocol and the Hive Metastore API, from its own
      catalog or in front of existing metastores and REST catalogs.
    dependencies: [ca-certificates, procps, systemd] # procps has the unit's kill
    contents:
      - { src: deploy/lakegate.yaml, dst: /etc/lakegate/lakegate.yaml, type: config }
      - { src: deploy/systemd/lakegate.service, dst: /usr/lib/systemd/system/lakegate.service }
      - { src: deploy/systemd/sysusers.conf, dst: /usr/lib/sysusers.d/lakegate.conf }
      - { src: deploy/systemd/tmpfiles.conf, dst: /usr/lib/tmpfiles.d/lakegate.conf }
      - { src: bin/completions/lakegate.bash, dst: /usr/share/bash-completion/completions/lakegate }
      - { src: bin/completions/lakegate.zsh, dst: /usr/share/zsh/vendor-completions/_lakegate }
      - { src: bin/completions/lakegate.fish, dst: /usr/share/fish/vendor_completions.d/lakegate.fish }
      - { src: LICENSE, dst: /usr/share/doc/lakegate/copyright }
      - { src: docs/*.md, dst: /usr/share/doc/lakegate/ }
    scripts:
      postinstall: deploy/debian/postinst
      preremove: deploy/debian/prerm
      postremove: deploy/debian/postrm

checksum:
  name_template: checksums.txt

release:
  disable: true # everything stays under dist
