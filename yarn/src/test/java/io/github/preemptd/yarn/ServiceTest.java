package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.security.alias.CredentialProvider;
import org.apache.hadoop.security.alias.CredentialProviderFactory;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.http.HttpStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Calls that are refused, slow, lost or out of date, and tokens and TLS. */
class ServiceTest extends SimulatedTestBase {
  private HttpServer relay;
  /** What happens while a reply is on its way back. False loses it. */
  private volatile Callable<Boolean> meanwhile = () -> true;
  private SimulatedYarn.App batch;
  private SimulatedYarn.App prod;

  @AfterEach
  void stopRelay() {
    if (relay != null) {
      relay.stop(0);
    }
  }

  private void contend() throws Exception {
    yarn.start(2, gb(4));
    batch = yarn.app("batch").fill(gb(2));
    prod = yarn.app("prod").ask(1, gb(2));
  }

  private void contendThroughRelay() throws Exception {
    relay = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    relay.createContext("/", exchange -> {
      try {
        HttpURLConnection call = (HttpURLConnection) URI.create(service.url + "/decide").toURL().openConnection();
        call.setDoOutput(true);
        IOUtils.copy(exchange.getRequestBody(), call.getOutputStream());
        byte[] reply = IOUtils.toByteArray(call.getInputStream());
        exchange.sendResponseHeaders(HttpStatus.SC_OK, 0);
        exchange.getResponseBody().write(reply, 0, meanwhile.call() ? reply.length : reply.length - 10);
      } catch (Exception e) {
        throw new IOException(e);
      } finally {
        exchange.close();
      }
    });
    relay.start();
    yarn.conf.set(Settings.URL, "http://127.0.0.1:" + relay.getAddress().getPort());
    contend();
  }

  private void awaitReclaim() throws Exception {
    await("the reclaim", () -> {
      yarn.attempt();
      yarn.heartbeat();
      return prod.running().size() == 1;
    });
    assertEquals(1, batch.killed().size());
  }

  private void assertRefused(String cause) {
    yarn.attempt();
    assertTrue(yarn.log.count(cause) > 0, yarn.log::toString);
    assertEquals(Collections.emptyList(), batch.killed());
  }

  @Test
  void aSlowReplyKillsNothingAndHoldsNoLock() throws Exception {
    contendThroughRelay();
    AtomicBoolean scheduled = new AtomicBoolean();
    meanwhile = () -> {
      yarn.heartbeat();
      yarn.refresh();
      scheduled.set(true);
      Thread.sleep(5_100);
      return true;
    };
    assertRefused("slow to answer");
    assertTrue(scheduled.get());

    meanwhile = () -> true;
    awaitReclaim();
  }

  @Test
  void aWarningThatWasLostOnItsWayStillGetsItsGrace() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, 4_000);
    contendThroughRelay();
    meanwhile = () -> false;
    assertRefused("No decision");
    assertEquals(Collections.emptySet(), batch.warned());

    Thread.sleep(3_000);
    meanwhile = () -> true;
    long told = System.currentTimeMillis();
    awaitReclaim();
    assertTrue(batch.killed().get(0).getFinishTime() >= told + 3_000);
  }

  @Test
  void nobodyDiesForARequestThatIsServedWhileTheReplyIsOnItsWay() throws Exception {
    contendThroughRelay();
    prod.ask(9, gb(2));
    meanwhile = () -> {
      for (RMContainer container : yarn.node(0).getCopiedListOfRunningContainers()) {
        batch.release(container.getContainerId());
        yarn.heartbeat();
      }
      meanwhile = () -> true;
      return true;
    };
    yarn.play(3);

    assertRuns(prod, 0, 0);
    assertRuns(batch, 1, 1);
  }

  @Test
  void aWrongSettingPreemptsNothingUntilItIsMended() throws Exception {
    yarn.conf.set(Yarn.GRACE, "15s");
    contend();
    assertRefused("max_wait_before_kill is \"15s\", and must be a whole number of milliseconds");

    yarn.conf.set(Yarn.GRACE, " 0\n");
    yarn.refresh();
    awaitReclaim();
  }

  @Test
  void tlsAndATokenFromAFileOrACredentialProvider() throws Exception {
    Path key = yarn.folder.resolve("key.pem");
    Path certificate = yarn.folder.resolve("certificate.pem");
    Preemptd.run(Arrays.asList("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=preemptd",
        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key.toString(), "-out", certificate.toString()));
    Preemptd closed = new Preemptd("--tls-cert=" + certificate, "--tls-key=" + key);
    try {
      String token = closed.createToken(yarn.name);
      yarn.conf.set(Settings.URL, closed.url + "/");
      contend();
      assertRefused("SSLHandshakeException");

      yarn.conf.set(Settings.CA_FILE, certificate.toString());
      yarn.refresh();
      assertRefused("401");

      Path file = Files.write(yarn.folder.resolve("token"), Arrays.asList("Bearer " + token));
      yarn.conf.set(Settings.TOKEN_FILE, file.toString());
      yarn.refresh();
      assertRefused("must hold the token and nothing else");
      Files.write(file, Collections.singleton(closed.createToken("another")));
      assertRefused("403");
      Files.write(file, ("\ufeff" + token + "\r\n").getBytes(StandardCharsets.UTF_8));
      awaitReclaim();

      yarn.conf.unset(Settings.TOKEN_FILE);
      yarn.conf.set(CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH, "jceks://file" + yarn.folder + "/store.jceks");
      CredentialProvider store = CredentialProviderFactory.getProviders(yarn.conf).get(0);
      store.createCredentialEntry(Settings.TOKEN, token.toCharArray());
      store.flush();
      yarn.refresh();
      prod.ask(1, gb(2));
      await("the second reclaim", () -> {
        yarn.attempt();
        yarn.heartbeat();
        return prod.running().size() == 2;
      });
      assertEquals(0, yarn.log.count(token));
    } finally {
      closed.remove();
    }
  }
}
