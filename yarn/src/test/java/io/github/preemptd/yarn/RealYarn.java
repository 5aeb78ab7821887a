package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.yarn.FileSystemBasedConfigurationProvider;
import org.apache.hadoop.yarn.ams.ApplicationMasterServiceContext;
import org.apache.hadoop.yarn.ams.ApplicationMasterServiceProcessor;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.PreemptionContainer;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;
import org.apache.hadoop.yarn.conf.HAUtil;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.nodemanager.Context;
import org.apache.hadoop.yarn.server.nodemanager.LocalDirsHandlerService;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.nodemanager.ResourceView;
import org.apache.hadoop.yarn.server.nodemanager.webapp.WebServer;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;

/** A real ResourceManager that has the plug-in by its settings alone, with real NodeManagers that run processes. */
final class RealYarn extends Yarn {
  private static final String[] PAIR = {"rm1", "rm2"};
  private static final HAServiceProtocol.StateChangeRequestInfo BY_HAND =
      new HAServiceProtocol.StateChangeRequestInfo(HAServiceProtocol.RequestSource.REQUEST_BY_USER);

  private ResourceManager standby;
  private final List<NodeManager> nodeManagers = new ArrayList<>();
  private final List<Master> masters = new ArrayList<>();

  /** Sees the preemption messages on their way to the masters, since MapReduce's may ignore them without a trace. */
  public static final class Messages implements ApplicationMasterServiceProcessor {
    static final List<ContainerId> WARNED = new CopyOnWriteArrayList<>();
    private ApplicationMasterServiceProcessor next;

    @Override
    public void init(ApplicationMasterServiceContext context, ApplicationMasterServiceProcessor nextProcessor) {
      next = nextProcessor;
    }

    @Override
    public void registerApplicationMaster(ApplicationAttemptId attempt, RegisterApplicationMasterRequest request,
        RegisterApplicationMasterResponse response) throws IOException, YarnException {
      next.registerApplicationMaster(attempt, request, response);
    }

    @Override
    public void allocate(ApplicationAttemptId attempt, AllocateRequest request, AllocateResponse response)
        throws YarnException {
      next.allocate(attempt, request, response);
      WARNED.addAll(warned(response));
    }

    @Override
    public void finishApplicationMaster(ApplicationAttemptId attempt, FinishApplicationMasterRequest request,
        FinishApplicationMasterResponse response) {
      next.finishApplicationMaster(attempt, request, response);
    }
  }

  RealYarn(String url) throws IOException {
    super(url);
    Messages.WARNED.clear();
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, PreemptdPolicy.class.getName());
    conf.setLong(INTERVAL, 500);
    conf.setLong(GRACE, 2_000);
    conf.set(YarnConfiguration.RM_APPLICATION_MASTER_SERVICE_PROCESSORS, Messages.class.getName());
    conf.setLong(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, 200);
    conf.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, 200);
    conf.set(YarnConfiguration.NM_ADDRESS, "127.0.0.1:0");
    conf.setBoolean(YarnConfiguration.NM_CONTAINER_MONITOR_ENABLED, false);
    conf.setLong(YarnConfiguration.NM_RESOURCE_MON_INTERVAL_MS, 0);
    conf.setFloat(YarnConfiguration.NM_MAX_PER_DISK_UTILIZATION_PERCENTAGE, 100);
    conf.set(YarnConfiguration.NM_ADMIN_USER_ENV, "JAVA_HOME=" + System.getProperty("java.home"));
  }

  static List<ContainerId> warned(AllocateResponse response) {
    PreemptionMessage message = response.getPreemptionMessage();
    return message == null ? Collections.emptyList()
        : message.getContract().getContainers().stream().map(PreemptionContainer::getId).collect(Collectors.toList());
  }

  /** Has {@link #start(int)} start two ResourceManagers, between which the test fails over. */
  void configureFailover() throws IOException {
    conf.setBoolean(YarnConfiguration.RM_HA_ENABLED, true);
    conf.setBoolean(YarnConfiguration.AUTO_FAILOVER_ENABLED, false);
    conf.set(YarnConfiguration.RM_CLUSTER_ID, name);
    conf.setStrings(YarnConfiguration.RM_HA_IDS, PAIR);
    for (String id : PAIR) {
      for (String key : YarnConfiguration.getServiceAddressConfKeys(conf)) {
        conf.set(HAUtil.addSuffix(key, id), freeAddress());
      }
    }
    // One that becomes active reads its files again.
    conf.set(YarnConfiguration.RM_CONFIGURATION_PROVIDER_CLASS, FileSystemBasedConfigurationProvider.class.getName());
    conf.set(YarnConfiguration.FS_BASED_RM_CONF_STORE, folder.toUri().toString());
  }

  private void startPair() throws IOException {
    for (String file : Arrays.asList("yarn-site.xml", "capacity-scheduler.xml")) {
      try (OutputStream out = Files.newOutputStream(folder.resolve(file))) {
        conf.writeXml(out);
      }
    }
    for (String id : PAIR) {
      standby = manager;
      conf.set(YarnConfiguration.RM_HA_ID, id);
      start(new Manager());
    }
    activateTheOther();
  }

  void goToStandby() throws IOException {
    manager.getRMContext().getRMAdminService().transitionToStandby(BY_HAND);
  }

  void activateTheOther() throws IOException {
    ResourceManager next = standby;
    standby = manager;
    manager = next;
    manager.getRMContext().getRMAdminService().transitionToActive(BY_HAND);
  }

  /** Starts the ResourceManager, and this many NodeManagers of 4 GB. */
  void start(int nodes) throws Exception {
    if (HAUtil.isHAEnabled(conf)) {
      startPair();
    } else {
      start(new Manager());
    }
    for (int i = 0; i < nodes; i++) {
      YarnConfiguration own = new YarnConfiguration(conf);
      own.setInt(YarnConfiguration.NM_PMEM_MB, 4 * GB);
      own.set(YarnConfiguration.NM_LOCALIZER_ADDRESS, freeAddress());
      own.set(YarnConfiguration.NM_LOCAL_DIRS, folder.resolve("local" + i).toString());
      own.set(YarnConfiguration.NM_LOG_DIRS, logs().toString());
      NodeManager nodeManager = new NodeManager() {
        @Override
        protected WebServer createWebServer(
            Context context, ResourceView view, ApplicationACLsManager acls, LocalDirsHandlerService folders) {
          return new WebServer(context, view, acls, folders) {
            @Override
            protected void serviceStart() {
            }
          };
        }
      };
      nodeManagers.add(nodeManager);
      nodeManager.init(own);
      nodeManager.start();
    }
    await("the nodes", () -> scheduler().getClusterResource().getMemorySize() == nodes * 4L * GB);
  }

  /** Where containers write their logs. They outlast the test, for whoever has to explain a failure. */
  Path logs() {
    return Paths.get("target", "container-logs", name).toAbsolutePath();
  }

  /** Whether a NodeManager has this container's process running. */
  boolean isRunning(ContainerId id) {
    return nodeManagers.stream().map(node -> node.getNMContext().getContainers().get(id))
        .anyMatch(container -> container != null && container.isRunning());
  }

  Master master(String queue) throws Exception {
    ApplicationId id = submit(queue, System.getProperty("user.name"), 0, null);
    awaitAttempt(id);
    Master master = new Master(this, app(id).getCurrentAppAttempt().getAMRMToken());
    masters.add(master);
    return master;
  }

  @Override
  void stop() throws Exception {
    for (Master master : masters) {
      master.stop();
    }
    nodeManagers.parallelStream().forEach(NodeManager::stop);
    if (standby != null) {
      standby.stop();
    }
    super.stop();
  }
}
