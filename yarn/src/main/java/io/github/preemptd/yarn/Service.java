package io.github.preemptd.yarn;

import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.apache.commons.io.IOUtils;
import org.apache.http.Header;
import org.apache.http.HttpStatus;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.entity.ByteArrayEntity;
import org.apache.http.entity.ContentType;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.ssl.SSLContexts;

/** Posts snapshots to preemptd, one at a time. A failed call is not repeated: the next round has a newer snapshot. */
final class Service {
  private static final RequestConfig TIMEOUTS =
      RequestConfig.custom().setConnectTimeout(5_000).setSocketTimeout(30_000).build();
  private static final long MOST_RETRY_AFTER_SECONDS = 30;
  private static final int MOST_PROBLEM_BYTES = 2_000;

  private final Settings settings;
  private final SSLContext tls;
  /** Null until it is read, and again after a refusal, so that a new token needs no restart. */
  private volatile String token;
  private Thread caller;

  /** A reply other than a decision. */
  static final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    final Duration retryAfter;

    Refusal(String message, Duration retryAfter) {
      super(message);
      this.retryAfter = retryAfter;
    }

    @Override
    public String toString() {
      return getMessage();
    }
  }

  /** A call that is under way. */
  final class Call {
    private final HttpPost post = new HttpPost(settings.url + "/decide");
    private final FutureTask<Decision> reply = new FutureTask<>(() -> send(post));

    /** The decision, or null if it does not come within this time. */
    Decision poll(long millis) throws IOException, InterruptedException {
      try {
        return reply.get(millis, TimeUnit.MILLISECONDS);
      } catch (TimeoutException notYet) {
        return null;
      } catch (ExecutionException e) {
        throw e.getCause() instanceof IOException ? (IOException) e.getCause() : new IOException(e.getCause());
      }
    }

    void abandon() {
      post.abort();
      reply.cancel(true);
    }
  }

  Service(Settings settings) throws IOException {
    this.settings = settings;
    tls = settings.caFile == null ? SSLContexts.createSystemDefault() : trusting(settings.caFile);
  }

  Call ask(byte[] snapshot) throws IOException, InterruptedException {
    if (caller != null) {
      // A name lookup or a credential store can hang beyond reach, and must not cost a thread each round.
      caller.join(1_000);
      if (caller.isAlive()) {
        throw new IOException("the last call has still not ended");
      }
    }
    Call call = new Call();
    call.post.setEntity(new ByteArrayEntity(snapshot, ContentType.APPLICATION_JSON));
    caller = new Thread(call.reply, "preemptd call");
    caller.setDaemon(true);
    caller.start();
    return call;
  }

  private Decision send(HttpPost post) throws IOException {
    if (token == null) {
      token = readToken();
    }
    if (!token.isEmpty()) {
      post.setHeader("Authorization", "Bearer " + token);
    }
    // A policy is never told that it has stopped, so it keeps no connection open between calls.
    try (CloseableHttpClient client = HttpClients.custom().setSSLContext(tls).setDefaultRequestConfig(TIMEOUTS)
        .disableAutomaticRetries().disableRedirectHandling().setUserAgent("preemptd-yarn").build();
        CloseableHttpResponse response = client.execute(post)) {
      if (response.getStatusLine().getStatusCode() != HttpStatus.SC_OK) {
        token = null;
        throw refusal(response);
      }
      return Decision.read(response.getEntity().getContent());
    } catch (SocketException e) {
      // The service may refuse a token and hang up while a large snapshot is still being sent.
      token = null;
      throw e;
    }
  }

  private static Refusal refusal(CloseableHttpResponse response) throws IOException {
    byte[] problem = new byte[MOST_PROBLEM_BYTES];
    int length = response.getEntity() == null ? 0 : IOUtils.read(response.getEntity().getContent(), problem);
    Header header = response.getFirstHeader("Retry-After");
    long seconds = header != null && header.getValue().matches("\\d{1,9}") ? Long.parseLong(header.getValue()) : 0;
    String text = new String(problem, 0, length, StandardCharsets.UTF_8).replaceAll("\\p{Cntrl}+", " ");
    return new Refusal(response.getStatusLine() + " " + text,
        Duration.ofSeconds(Math.min(seconds, MOST_RETRY_AFTER_SECONDS)));
  }

  /** Empty where the site has none, as for a service that is still open. */
  private String readToken() throws IOException {
    String text;
    if (settings.tokenFile != null) {
      text = new String(Files.readAllBytes(Paths.get(settings.tokenFile)), StandardCharsets.UTF_8);
    } else {
      char[] stored = settings.configuration.getPasswordFromCredentialProviders(Settings.TOKEN);
      if (stored == null) {
        return "";
      }
      text = new String(stored);
    }
    text = text.replace("\ufeff", "").trim();
    if (!text.matches("\\p{Graph}+")) {
      String place = settings.tokenFile == null ? "the credential " + Settings.TOKEN : settings.tokenFile;
      throw new IOException(place + " must hold the token and nothing else");
    }
    return text;
  }

  private static SSLContext trusting(String pemFile) throws IOException {
    try (InputStream pem = Files.newInputStream(Paths.get(pemFile))) {
      KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
      trusted.load(null, null);
      for (Certificate certificate : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        trusted.setCertificateEntry("ca" + trusted.size(), certificate);
      }
      if (trusted.size() == 0) {
        throw new IOException("it is empty");
      }
      return SSLContexts.custom().loadTrustMaterial(trusted, null).build();
    } catch (GeneralSecurityException | IOException e) {
      throw new IOException(Settings.CA_FILE + " is " + pemFile + ", and must be a file of PEM certificates: " + e, e);
    }
  }
}
