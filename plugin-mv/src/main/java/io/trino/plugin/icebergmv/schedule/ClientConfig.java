package io.trino.plugin.icebergmv.schedule;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.configuration.ConfigSecuritySensitive;
import jakarta.validation.constraints.AssertTrue;
import org.jspecify.annotations.Nullable;

import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How the coordinator reaches itself to submit a refresh. An open cluster needs none of it.
 */
public final class ClientConfig
{
    private Optional<URI> url = Optional.empty();
    private Optional<String> user = Optional.empty();
    private Optional<String> password = Optional.empty();
    private Optional<String> accessToken = Optional.empty();
    private Optional<Path> accessTokenFile = Optional.empty();
    private Optional<String> keystorePath = Optional.empty();
    private Optional<String> keystorePassword = Optional.empty();
    private Optional<String> truststorePath = Optional.empty();
    private Optional<String> truststorePassword = Optional.empty();

    public Optional<URI> getUrl()
    {
        return url;
    }

    @Config("mv.client.url")
    @ConfigDescription("This coordinator's address, such as https://trino.example.com:8443")
    public ClientConfig setUrl(@Nullable URI url)
    {
        this.url = Optional.ofNullable(url);
        return this;
    }

    public Optional<String> getUser()
    {
        return user;
    }

    @Config("mv.client.user")
    @ConfigDescription("The service account, which must be allowed to impersonate the owners of views")
    public ClientConfig setUser(@Nullable String user)
    {
        this.user = Optional.ofNullable(user);
        return this;
    }

    public Optional<String> getPassword()
    {
        return password;
    }

    @Config("mv.client.password")
    @ConfigSecuritySensitive
    public ClientConfig setPassword(@Nullable String password)
    {
        this.password = Optional.ofNullable(password);
        return this;
    }

    public Optional<String> getAccessToken()
    {
        return accessToken;
    }

    @Config("mv.client.access-token")
    @ConfigSecuritySensitive
    public ClientConfig setAccessToken(@Nullable String accessToken)
    {
        this.accessToken = Optional.ofNullable(accessToken);
        return this;
    }

    public Optional<Path> getAccessTokenFile()
    {
        return accessTokenFile;
    }

    @Config("mv.client.access-token-file")
    @ConfigDescription("A file that holds the token. It is read for each refresh, so that the token can be renewed")
    public ClientConfig setAccessTokenFile(@Nullable String accessTokenFile)
    {
        this.accessTokenFile = Optional.ofNullable(accessTokenFile).map(Path::of);
        return this;
    }

    public Optional<String> getKeystorePath()
    {
        return keystorePath;
    }

    @Config("mv.client.keystore-path")
    @ConfigDescription("The service account's certificate and private key, as PEM, PKCS #12 or JKS")
    public ClientConfig setKeystorePath(@Nullable String keystorePath)
    {
        this.keystorePath = Optional.ofNullable(keystorePath);
        return this;
    }

    public Optional<String> getKeystorePassword()
    {
        return keystorePassword;
    }

    @Config("mv.client.keystore-password")
    @ConfigSecuritySensitive
    public ClientConfig setKeystorePassword(@Nullable String keystorePassword)
    {
        this.keystorePassword = Optional.ofNullable(keystorePassword);
        return this;
    }

    public Optional<String> getTruststorePath()
    {
        return truststorePath;
    }

    @Config("mv.client.truststore-path")
    @ConfigDescription("Certificates to trust in place of the JVM's, as PEM, PKCS #12 or JKS")
    public ClientConfig setTruststorePath(@Nullable String truststorePath)
    {
        this.truststorePath = Optional.ofNullable(truststorePath);
        return this;
    }

    public Optional<String> getTruststorePassword()
    {
        return truststorePassword;
    }

    @Config("mv.client.truststore-password")
    @ConfigSecuritySensitive
    public ClientConfig setTruststorePassword(@Nullable String truststorePassword)
    {
        this.truststorePassword = Optional.ofNullable(truststorePassword);
        return this;
    }

    @AssertTrue(message = "mv.client.url must be http://host:port or https://host:port")
    public boolean isUrlValid()
    {
        return url.stream().allMatch(given -> given.getHost() != null && given.toString().matches("(?i)https?://[^/?#@]+/?"));
    }

    @AssertTrue(message = "A password, a token, a keystore or a truststore needs an https address in mv.client.url")
    public boolean isTlsUsedWhereNeeded()
    {
        return usesTls() || Stream.of(password, accessToken, accessTokenFile, keystorePath, truststorePath).allMatch(Optional::isEmpty);
    }

    @AssertTrue(message = "mv.client.password needs mv.client.user, and cannot be combined with mv.client.access-token")
    public boolean isPasswordValid()
    {
        return password.isEmpty() || (user.isPresent() && accessToken.isEmpty());
    }

    @AssertTrue(message = "mv.client.access-token-file cannot be combined with mv.client.access-token or mv.client.password")
    public boolean isAccessTokenFileValid()
    {
        return accessTokenFile.isEmpty() || (accessToken.isEmpty() && password.isEmpty());
    }

    @AssertTrue(message = "mv.client.keystore-password needs mv.client.keystore-path")
    public boolean isKeystorePasswordValid()
    {
        return keystorePassword.isEmpty() || keystorePath.isPresent();
    }

    boolean usesTls()
    {
        return url.filter(given -> "https".equalsIgnoreCase(given.getScheme())).isPresent();
    }
}
