# shellcheck shell=bash
# Builds what bin/sandbox, bin/benchmark and bin/aws-check need, without checks, and starts them.

# shellcheck source=bin/lib/tools.sh
source "${root:?}/bin/lib/tools.sh"

readonly BUILD=$root/.sandbox/build
readonly BUILD_LOCK=$root/.sandbox/build.lock

# A directory is newer when a file in it was deleted.
is_built() {
    [[ -f $BUILD/finished ]] &&
        [[ -z $(find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main "$root"/src/assembly -newer "$BUILD/started" -print -quit) ]]
}

# The lock is a link to the process id of its holder, because macOS has no flock.
lock_build() {
    local holder
    until ln -s $$ "$BUILD_LOCK" 2> /dev/null; do
        if holder=$(readlink "$BUILD_LOCK") && ! kill -0 "$holder" 2> /dev/null; then
            rm -f "$BUILD_LOCK"
        fi
        sleep 0.2
    done
}

build() {
    use_maven
    # Deleting, unlike overwriting, leaves a running server the jars that it has open
    rm -rf "$BUILD"
    mkdir -p "$BUILD"
    touch "$BUILD/started"
    mvn --file "$root/pom.xml" --projects '!distribution' -Dquick package > "$BUILD/build.log" 2>&1 &
    local maven=$!
    trap 'kill "$maven"; exit 143' INT TERM
    wait "$maven" || fail "$(grep '^\[ERROR' "$BUILD/build.log" | head -20; echo "The build failed: see $BUILD/build.log")"
    trap - INT TERM
    touch "$BUILD/finished"
}

launch() {
    local main_class=$1
    shift
    use_jdk
    if ! is_built; then
        echo "Building. The first time, this also downloads Trino." >&2
        mkdir -p "$root/.sandbox"
        lock_build
        trap 'rm -f "$BUILD_LOCK"' EXIT
        is_built || build
        rm -f "$BUILD_LOCK"
        trap - EXIT
    fi
    exec java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djdk.console=jdk.internal.le --enable-native-access=ALL-UNNAMED \
        -Dsandbox.checkout="$root" -Dsandbox.build="$BUILD" \
        -cp "$BUILD/sandbox/target/sandbox.jar:$(cat "$BUILD/sandbox/target/sandbox.classpath")" \
        "io.trino.plugin.icebergmv.sandbox.$main_class" "$@"
}
