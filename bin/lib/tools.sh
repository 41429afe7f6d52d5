# shellcheck shell=bash
# Finds a JDK and fetches Maven. Sourced by the commands in bin/, which set $root first.

: "${root:?}"

readonly MAVEN_VERSION=3.9.11
readonly MAVEN_SHA512=bcfe4fe305c962ace56ac7b5fc7a08b87d5abd8b7e89027ab251069faebee516b0ded8961445d6d91ec1985dfe30f8153268843c89aa392733d1a3ec956c9978
readonly MAVEN_HOME_DIRECTORY=$root/.tools/apache-maven-$MAVEN_VERSION

fail() {
    echo "$*" >&2
    exit 1
}

is_jdk_25() {
    [[ -x $1/bin/javac ]] && grep -qs '^JAVA_VERSION="25[."]' "$1/release"
}

jdk_on_path() {
    local javac
    javac=$(command -v javac) && javac=$(readlink -f "$javac") && echo "${javac%/bin/javac}"
}

use_jdk() {
    local candidate
    for candidate in "${JAVA_HOME:-}" "$(jdk_on_path)" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
            {,~}/Library/Java/JavaVirtualMachines/*/Contents/Home {/opt/homebrew,/usr/local}/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
            ~/.sdkman/candidates/java/* ~/.jdks/* ~/.asdf/installs/java/* ~/.local/share/mise/installs/java/*; do
        if is_jdk_25 "$candidate"; then
            export JAVA_HOME=$candidate PATH=$candidate/bin:$PATH
            # Java encodes file names by the locale, and table names become file names
            if [[ $OSTYPE == linux* ]]; then
                export LC_ALL=C.UTF-8
            fi
            return
        fi
    done
    fail "No JDK 25 found: install one from https://adoptium.net/temurin/releases/?version=25 and set JAVA_HOME to it."
}

# An installed Maven of any version goes first, since it knows the user's mirrors.
download_maven() {
    local archive=$1
    if command -v mvn > /dev/null; then
        mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
            -Dartifact="org.apache.maven:apache-maven:$MAVEN_VERSION:tar.gz:bin" -DoutputDirectory=.
    else
        curl --fail --silent --show-error --location --output "$archive" \
            "https://archive.apache.org/dist/maven/maven-3/$MAVEN_VERSION/binaries/$archive"
    fi
}

sha512() {
    if command -v sha512sum > /dev/null; then sha512sum "$1"; else shasum -a 512 "$1"; fi | cut -d ' ' -f 1
}

install_maven() (
    local archive=apache-maven-$MAVEN_VERSION-bin.tar.gz
    mkdir -p "$root/.tools"
    scratch=$(mktemp -d "$root/.tools/download.XXXXXX") || exit
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
    download_maven "$archive" > download.log 2>&1 || fail "Could not download Maven $MAVEN_VERSION: $(cat download.log)"
    [[ $(sha512 "$archive") == "$MAVEN_SHA512" ]] || fail "The download of Maven $MAVEN_VERSION has the wrong checksum."
    tar -xzf "$archive" || exit
    # Another command may have installed it meanwhile
    mv "apache-maven-$MAVEN_VERSION" "$root/.tools/" 2> /dev/null || [[ -d $MAVEN_HOME_DIRECTORY ]]
)

use_maven() {
    [[ -d $MAVEN_HOME_DIRECTORY ]] || install_maven || exit
    export PATH=$MAVEN_HOME_DIRECTORY/bin:$PATH
    export MAVEN_OPTS="--sun-misc-unsafe-memory-access=allow ${MAVEN_OPTS:-}"
    export MAVEN_ARGS="--batch-mode --no-transfer-progress ${MAVEN_ARGS:-}"
}
