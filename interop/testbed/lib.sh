# shellcheck shell=bash
# Sourced by every launcher. A launcher installs what it needs on first use; given --install, it does only that.

# shellcheck disable=SC2034 # The launchers use it.
here=$(cd "$(dirname "$0")" && pwd)
cache=${TESTBED_CACHE:-$HOME/.cache/lakegate-testbed}

# Keep every AWS SDK away from its credential and region probes, and from the caller's account.
export AWS_EC2_METADATA_DISABLED=true AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1
export AWS_ACCESS_KEY_ID=testbed AWS_SECRET_ACCESS_KEY=testbed
unset AWS_PROFILE AWS_SESSION_TOKEN "${!AWS_CONTAINER_@}"

die() {
  echo "$*" >&2
  exit 2
}

# once NAME KEY COMMAND...: sets $home to a cache folder for NAME and KEY.
# The first caller fills it by running COMMAND; others wait.
once() {
  mkdir -p "$cache"
  home=$(cd "$cache" && pwd)/$1-$(cksum <<<"$2" | cut -d' ' -f1)
  [[ -e $home/.done ]] && return
  (
    flock 9
    [[ -e $home/.done ]] && exit
    echo "installing $1 into $home"
    rm -rf "$home"
    mkdir "$home"
    "${@:3}"
    touch "$home/.done"
  ) 9>"$home.lock" </dev/null >&2
}

# maven GOAL POM [OPTION...]: runs a goal of the dependency plugin.
maven() {
  # Debian's Maven prints colour resets even in batch mode.
  MAVEN_OPTS="${MAVEN_OPTS:-} -Djansi.noreset=true -XX:TieredStopAtLevel=1" \
    mvn -B -q -f "${@:2}" "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1"
}

# jars NAME POM: adds the dependencies of POM to $classpath.
jars() {
  once "$1" "$(<"$2")" copy_jars "$2"
  classpath+="${classpath:+:}$home/lib/*"
}

copy_jars() {
  maven copy-dependencies "$1" -DoutputDirectory="$home/lib"
}

# compile SOURCE...: adds the classes of these Java files to $classpath.
compile() {
  once "$(basename "$1" .java)" "$classpath$(cat "$@")" compile_classes "$@"
  classpath=$home:$classpath
}

compile_classes() {
  "${jdk}javac" -J-XX:TieredStopAtLevel=1 -proc:none -nowarn -d "$home" -cp "$classpath" "$@"
}

# use_jdk_25 switches from the default JDK to JAVA25_HOME, or to the one where Debian keeps its JDKs.
use_jdk_25() {
  local found=(/usr/lib/jvm/*-25-*)
  jdk=${JAVA25_HOME:-${found[0]}}/bin/
  [[ -x ${jdk}javac ]] || die "set JAVA25_HOME to a JDK 25"
}

# exec_java ARGUMENT...: replaces the shell with a JVM on $classpath, tuned to start fast unless JAVA_OPTS says otherwise.
exec_java() {
  local options
  # With one tier the code cache is 48 MB, which a long Spark session fills.
  read -ra options <<<"${JAVA_OPTS:--XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC}"
  # Standard output is the program's own: tests read it.
  options+=(-XX:+DisplayVMOutputToStderr -Xlog:disable -Xlog:all=warning:stderr)
  if [[ -n ${KRB5_CONFIG:-} ]]; then
    # Kerberos looks up hosts by name and by address. With a hosts file, Java asks no name server.
    once hosts "$HOSTNAME" write_hosts
    options+=(-Djava.security.krb5.conf="$KRB5_CONFIG" -Djdk.net.hosts.file="$home/hosts")
  fi
  exec "${jdk}java" -Xmx2g -Djava.net.preferIPv4Stack=true -Djava.io.tmpdir="${TMPDIR:-/tmp}" \
    -Dorg.slf4j.simpleLogger.defaultLogLevel="${LOG_LEVEL:-warn}" "${options[@]}" -cp "$classpath" "$@"
}

write_hosts() {
  echo "127.0.0.1 localhost $HOSTNAME" >"$home/hosts"
}

jdk=${JAVA_HOME:+$JAVA_HOME/bin/}
classpath=
