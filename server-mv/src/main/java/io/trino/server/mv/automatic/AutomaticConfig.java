package io.trino.server.mv.automatic;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.units.DataSize;
import io.airlift.units.Duration;
import io.airlift.units.MaxDuration;
import io.airlift.units.MinDuration;
import jakarta.validation.constraints.AssertTrue;
import org.jspecify.annotations.Nullable;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Locale.ENGLISH;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

public final class AutomaticConfig
{
    private static final String NAME = "(?:\"[^\"]+\"|[^\".\\s]+)";
    private static final Pattern SCHEMA = Pattern.compile("\\s*(?:(?<catalog>%1$s)\\s*\\.\\s*)?(?<schema>%1$s)\\s*".formatted(NAME));

    private Optional<String> schema = Optional.empty();
    private Optional<String> owner = Optional.empty();
    private Optional<DataSize> maxSize = Optional.empty();
    private Duration interval = new Duration(30, SECONDS);
    private Duration targetLag = new Duration(1, MINUTES);
    private Duration retention = new Duration(7, DAYS);

    /**
     * @param catalog empty for the only catalog that holds views
     */
    record Settings(Optional<String> catalog, String schema, String owner, String targetLag, Limits limits) {}

    public Optional<String> getSchema()
    {
        return schema;
    }

    @Config("mv.auto.schema")
    @ConfigDescription("Where automatic views are kept, as catalog.schema")
    public AutomaticConfig setSchema(@Nullable String schema)
    {
        this.schema = Optional.ofNullable(schema);
        return this;
    }

    public Optional<String> getOwner()
    {
        return owner;
    }

    @Config("mv.auto.owner")
    @ConfigDescription("The user who creates and owns automatic views")
    public AutomaticConfig setOwner(@Nullable String owner)
    {
        this.owner = Optional.ofNullable(owner).map(String::strip).filter(name -> !name.isEmpty());
        return this;
    }

    public Optional<DataSize> getMaxSize()
    {
        return maxSize;
    }

    @Config("mv.auto.max-size")
    @ConfigDescription("How much all automatic views may store, their state included")
    public AutomaticConfig setMaxSize(@Nullable DataSize maxSize)
    {
        this.maxSize = Optional.ofNullable(maxSize);
        return this;
    }

    @MinDuration("100ms")
    @MaxDuration("1d")
    public Duration getInterval()
    {
        return interval;
    }

    @Config("mv.auto.interval")
    @ConfigDescription("How often automatic views are held against the budget and the workload")
    public AutomaticConfig setInterval(Duration interval)
    {
        this.interval = interval;
        return this;
    }

    @MinDuration("1s")
    @MaxDuration("3650d")
    public Duration getTargetLag()
    {
        return targetLag;
    }

    @Config("mv.auto.target-lag")
    @ConfigDescription("The target_lag of automatic views")
    public AutomaticConfig setTargetLag(Duration targetLag)
    {
        this.targetLag = targetLag;
        return this;
    }

    @MinDuration("1s")
    @MaxDuration("3650d")
    public Duration getRetention()
    {
        return retention;
    }

    @Config("mv.auto.retention")
    @ConfigDescription("How long an automatic view stays when it is not used, or costs more than it saves")
    public AutomaticConfig setRetention(Duration retention)
    {
        this.retention = retention;
        return this;
    }

    @AssertTrue(message = "Automatic views need all of mv.auto.schema, mv.auto.owner and mv.auto.max-size. Set the three together, or none of them")
    public boolean isSetTogether()
    {
        return schema.isPresent() == owner.isPresent() && owner.isPresent() == maxSize.isPresent();
    }

    @AssertTrue(message = "mv.auto.schema must name one schema, as in lake.automatic")
    public boolean isSchemaValid()
    {
        return schema.map(SCHEMA::matcher).map(Matcher::matches).orElse(true);
    }

    /**
     * Empty if automatic views are off.
     */
    Optional<Settings> settings()
    {
        return schema.map(SCHEMA::matcher).filter(Matcher::matches).map(name -> new Settings(
                Optional.ofNullable(name.group("catalog")).map(AutomaticConfig::canonical),
                canonical(name.group("schema")),
                owner.orElseThrow(),
                targetLag.roundTo(SECONDS) + "s",
                new Limits(maxSize.orElseThrow().toBytes(), retention.toJavaTime(), interval.toJavaTime())));
    }

    private static String canonical(String identifier)
    {
        return identifier.replace("\"", "").toLowerCase(ENGLISH);
    }
}
