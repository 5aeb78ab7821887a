package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ClientRMService;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** A real ResourceManager on loopback, with the queues prod and batch unless a test says otherwise. */
abstract class Yarn {
  static final String QUEUES = "yarn.scheduler.capacity.";
  static final String GRACE = Settings.PREEMPTION + "max_wait_before_kill";
  static final String INTERVAL = Settings.PREEMPTION + "monitoring_interval";
  static final int GB = 1024;
  private static final Set<Integer> GIVEN_PORTS = ConcurrentHashMap.newKeySet();

  final YarnConfiguration conf = new YarnConfiguration();
  final String name = "yarn-" + UUID.randomUUID();
  final Path folder = Files.createTempDirectory("preemptd-yarn");
  final Log log = new Log();
  private final String url;
  ResourceManager manager;

  Yarn(String url) throws IOException {
    this.url = url;
    DefaultMetricsSystem.setMiniClusterMode(true);
    conf.set(YarnConfiguration.RM_HOSTNAME, "127.0.0.1");
    for (String key : Arrays.asList(YarnConfiguration.RM_ADDRESS, YarnConfiguration.RM_SCHEDULER_ADDRESS,
        YarnConfiguration.RM_RESOURCE_TRACKER_ADDRESS, YarnConfiguration.RM_ADMIN_ADDRESS)) {
      conf.set(key, freeAddress());
    }
    conf.set("hadoop.tmp.dir", folder.toString());
    conf.set(YarnConfiguration.FS_NODE_ATTRIBUTE_STORE_ROOT_DIR, folder.resolve("attributes").toUri().toString());
    conf.setBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, true);
    conf.set(Settings.URL, url);
    conf.set(Settings.CLUSTER, name);
    queues("root.queues=prod,batch", "root.prod.capacity=50", "root.batch.capacity=50",
        "root.batch.user-limit-factor=100", "maximum-am-resource-percent=1");
  }

  /** Sets keys of capacity-scheduler.xml, each given as KEY=VALUE. */
  final void queues(String... settings) {
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      conf.set(QUEUES + parts[0], parts[1]);
    }
  }

  /** Its port is below the range from which the kernel picks, so no connection takes it before it is used. */
  static String freeAddress() throws IOException {
    int port = ThreadLocalRandom.current().nextInt(10_000, 32_000);
    if (!GIVEN_PORTS.add(port)) {
      return freeAddress();
    }
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return "127.0.0.1:" + socket.getLocalPort();
    } catch (BindException e) {
      return freeAddress();
    }
  }

  static Resource gb(int memory) {
    return Resource.newInstance((long) memory * GB, 1);
  }

  /** Has no web pages, which no test reads and which take seconds to start. */
  static class Manager extends ResourceManager {
    @Override
    protected void startWepApp() {
    }
  }

  final void start(ResourceManager next) {
    QueueMetrics.clearQueueMetrics();
    // The first Resource that is made fixes the largest container, in a static field.
    ResourceUtils.resetResourceTypes(conf);
    manager = next;
    manager.init(new YarnConfiguration(conf));
    manager.start();
  }

  final CapacityScheduler scheduler() {
    return (CapacityScheduler) manager.getResourceScheduler();
  }

  /** Does what "yarn rmadmin -refreshQueues" does, with conf in place of the files. */
  final void refresh() throws IOException {
    scheduler().reinitialize(new YarnConfiguration(conf), manager.getRMContext());
  }

  /** Submits an app whose master is the test, or with a size, one whose master needs a container. */
  final ApplicationId submit(String queue, String user, int priority, Resource master) throws Exception {
    ClientRMService clients = manager.getClientRMService();
    ApplicationId id = clients.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
    ApplicationSubmissionContext submission = ApplicationSubmissionContext.newInstance(id, "test", queue,
        Priority.newInstance(priority), Records.newRecord(ContainerLaunchContext.class), master == null, false, 1,
        master);
    PrivilegedExceptionAction<?> send =
        () -> clients.submitApplication(SubmitApplicationRequest.newInstance(submission));
    UserGroupInformation.createUserForTesting(user, new String[] {"users"}).doAs(send);
    return id;
  }

  final RMApp app(ApplicationId id) {
    return manager.getRMContext().getRMApps().get(id);
  }

  final void awaitAttempt(ApplicationId id) throws Exception {
    await("the first attempt of " + id, () -> hasAttempt(id));
  }

  final boolean hasAttempt(ApplicationId id) {
    assertNotEquals(RMAppState.FAILED, app(id).getState(), () -> app(id).getDiagnostics().toString());
    RMAppAttempt attempt = app(id).getCurrentAppAttempt();
    return attempt != null
        && EnumSet.of(RMAppAttemptState.LAUNCHED, RMAppAttemptState.SCHEDULED).contains(attempt.getState());
  }

  final long reservations() {
    return scheduler().getAllNodes().stream().filter(node -> node.getReservedContainer() != null).count();
  }

  /** Reads from the service's API. */
  final JsonNode get(String path) throws IOException {
    return new ObjectMapper().readTree(URI.create(url + path).toURL());
  }

  /** The latest decision's summary in the service's history. */
  final JsonNode lastDecision() throws IOException {
    return get("/decisions?limit=1&cluster=" + name).path("items").path(0);
  }

  final JsonNode lastSnapshot() throws IOException {
    return get("/decisions/" + lastDecision().path("id") + "/snapshot");
  }

  /** The latest reply's reasons for leaving requests unserved. */
  final List<String> unserved() throws IOException {
    JsonNode id = lastDecision().path("id");
    return id.isMissingNode()
        ? Collections.emptyList() : get("/decisions/" + id).findPath("unserved").findValuesAsText("reason");
  }

  void stop() throws Exception {
    if (manager != null) {
      manager.stop();
    }
    log.close();
    FileUtil.fullyDelete(folder.toFile());
    assertEquals(Collections.emptyList(), log.faults());
  }
}
