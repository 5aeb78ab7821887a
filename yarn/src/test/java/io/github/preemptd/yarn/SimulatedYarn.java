package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * A real ResourceManager whose nodes and masters are played by the test. Nothing happens but by {@link #round} and
 * {@link #heartbeat}, so a test can put a heartbeat at the worst moment.
 */
final class SimulatedYarn extends Yarn {
  final List<NodeId> nodes = new ArrayList<>();
  private PreemptdPolicy policy;

  SimulatedYarn(String url) throws IOException {
    super(url);
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, "");
    queues("schedule-asynchronously.enable=false");
    conf.setLong(INTERVAL, 0);
    conf.setLong(GRACE, 0);
    conf.setBoolean(YarnConfiguration.NODE_LABELS_ENABLED, true);
    conf.set(YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR, folder.resolve("labels").toUri().toString());
    conf.setInt(YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY, 10);
    for (String key : Arrays.asList(YarnConfiguration.RM_NM_EXPIRY_INTERVAL_MS,
        YarnConfiguration.RM_AM_EXPIRY_INTERVAL_MS, YarnConfiguration.RM_CONTAINER_ALLOC_EXPIRY_INTERVAL_MS)) {
      conf.setLong(key, TimeUnit.HOURS.toMillis(4));
    }
  }

  /** Starts the ResourceManager with this many nodes. */
  void start(int count, Resource size) throws Exception {
    start(new Manager() {
      @Override
      protected ApplicationMasterLauncher createAMLauncher() {
        return new ApplicationMasterLauncher(getRMContext()) {
          @Override
          public void handle(AMLauncherEvent event) {
          }
        };
      }
    });
    ((RMContextImpl) manager.getRMContext()).setWorkPreservingRecoveryEnabled(true);
    addNodes(count, size);
  }

  void addNodes(int count, Resource size) throws Exception {
    for (int i = 0; i < count; i++) {
      // An address needs no name lookup. Nothing connects to it.
      NodeId node = NodeId.newInstance("127.1." + nodes.size() / 250 + "." + (nodes.size() % 250 + 1), 1);
      manager.getResourceTrackerService().registerNodeManager(
          RegisterNodeManagerRequest.newInstance(node, 2, size, YarnVersionInfo.getVersion(), null, null));
      nodes.add(node);
    }
    await("the nodes", () -> scheduler().getNumClusterNodes() == nodes.size()
        && manager.getRMContext().getRMNodes().values().stream().allMatch(n -> n.getState() == NodeState.RUNNING));
    // A node is counted before its queues are updated, under this lock.
    Internals.writeLock(scheduler()).lock();
    Internals.writeLock(scheduler()).unlock();
  }

  void label(int node, String label, boolean exclusive) throws Exception {
    RMNodeLabelsManager labels = manager.getRMContext().getNodeLabelManager();
    labels.addToCluserNodeLabels(Collections.singleton(NodeLabel.newInstance(label, exclusive)));
    labels.replaceLabelsOnNode(Collections.singletonMap(nodes.get(node), Collections.singleton(label)));
    await("the label", () -> node(node).getPartition().equals(label));
    refresh();
  }

  FiCaSchedulerNode node(int index) {
    return scheduler().getNode(nodes.get(index));
  }

  PreemptdPolicy policy() {
    if (policy == null) {
      policy = new PreemptdPolicy();
      policy.init(conf, manager.getRMContext(), scheduler());
    }
    return policy;
  }

  /** One snapshot goes out, and its reply is dealt with. */
  void attempt() {
    do {
      policy().editSchedule();
    } while (policy().isAsking());
  }

  /** An attempt that must get a decision. It is made again if a loaded machine made it too slow to kill. */
  void round() {
    long began;
    do {
      began = System.nanoTime();
      attempt();
    } while (System.nanoTime() - began > TimeUnit.SECONDS.toNanos(5));
    assertEquals(0, log.count("No decision") + log.count("preempts nothing"), log::toString);
  }

  /** Each node says that its killed and released containers have gone, and is given new ones. */
  void heartbeat() {
    for (NodeId id : nodes) {
      FiCaSchedulerNode node = scheduler().getNode(id);
      node.getCopiedListOfRunningContainers().stream().filter(RMContainer::completed)
          .forEach(container -> node.releaseContainer(container.getContainerId(), true));
      scheduler().handle(new NodeUpdateSchedulerEvent(node.getRMNode()));
    }
  }

  /** Plays some rounds, each followed by the nodes' heartbeats and by what the plug-in does between rounds. */
  void play(int rounds) throws InterruptedException {
    for (int i = 0; i < rounds; i++) {
      round();
      heartbeat();
      policy.keepHolds();
    }
  }

  App app(String queue) throws Exception {
    return app(queue, "alice", 0, null);
  }

  App app(String queue, String user, int priority, Resource master) throws Exception {
    ApplicationId id = submit(queue, user, priority, master);
    awaitAttempt(id);
    return new App(id);
  }

  /** Also checks that the plug-in has left the scheduler's books in order. */
  @Override
  void stop() throws Exception {
    try {
      long held = 0;
      long reserved = 0;
      for (FiCaSchedulerNode node : scheduler().getAllNodes()) {
        assertTrue(node.getUnallocatedResource().getMemorySize() >= 0);
        held += node.getCopiedListOfRunningContainers().stream()
            .filter(container -> !container.completed() && container.getExecutionType() == ExecutionType.GUARANTEED)
            .mapToLong(container -> container.getAllocatedResource().getMemorySize()).sum();
        RMContainer reservation = node.getReservedContainer();
        reserved += reservation == null ? 0 : reservation.getReservedResource().getMemorySize();
      }
      ResourceUsage root = scheduler().getRootQueue().getQueueResourceUsage();
      assertEquals(held + reserved, root.getAllUsed().getMemorySize());
      assertEquals(reserved, scheduler().getAllNodes().stream().map(FiCaSchedulerNode::getPartition).distinct()
          .mapToLong(label -> root.getReserved(label).getMemorySize()).sum());
    } finally {
      super.stop();
    }
  }

  /** An app's master. */
  final class App {
    final FiCaSchedulerApp attempt;
    private final List<RMContainer> placed = new ArrayList<>();

    App(ApplicationId id) {
      attempt = scheduler().getApplicationAttempt(ApplicationAttemptId.newInstance(id, 1));
    }

    /** Puts a container on a node, as when the node reports it after a restart of the ResourceManager. */
    RMContainer run(int node, Resource size, long ageSeconds, String label, ExecutionType type) {
      ContainerId id = ContainerId.newContainerId(attempt.getApplicationAttemptId(), attempt.getNewContainerId());
      NMContainerStatus status = NMContainerStatus.newInstance(id, 0, ContainerState.RUNNING, size, "", 0,
          Priority.newInstance(1), System.currentTimeMillis() - ageSeconds * 1000, label, type, 0);
      scheduler().recoverContainersOnNode(Collections.singletonList(status), node(node).getRMNode());
      RMContainer container = Objects.requireNonNull(scheduler().getRMContainer(id));
      placed.add(container);
      return container;
    }

    RMContainer run(int node, Resource size, long ageSeconds) {
      return run(node, size, ageSeconds, node(node).getPartition(), ExecutionType.GUARANTEED);
    }

    /** Fills every node with containers of one size, the youngest on the last node. */
    App fill(Resource size) {
      for (int node = 0; node < nodes.size(); node++) {
        while (scheduler().getResourceCalculator().fitsIn(size, node(node).getUnallocatedResource())) {
          run(node, size, 10L * (nodes.size() - node));
        }
      }
      return this;
    }

    App ask(int count, Resource size) {
      assertTrue(Resources.fitsIn(size, scheduler().getMaximumResourceCapability()), "YARN would cut the request down");
      return ask(request(ResourceRequest.ANY, count, size));
    }

    App ask(ResourceRequest... requests) {
      allocate(Arrays.asList(requests), null, Collections.emptyList(), null);
      return this;
    }

    void release(ContainerId container) {
      allocate(Collections.emptyList(), null, Collections.singletonList(container), null);
    }

    /** The containers in the preemption message of one heartbeat. */
    Set<ContainerId> warned() {
      return allocate(Collections.emptyList(), null, Collections.emptyList(), null).getContainerPreemptions();
    }

    Allocation allocate(List<ResourceRequest> asks, List<SchedulingRequest> constrained, List<ContainerId> releases,
        List<String> blacklist) {
      return scheduler().allocate(
          attempt.getApplicationAttemptId(), asks, constrained, releases, blacklist, null, new ContainerUpdates());
    }

    /** The index of each running container's node, in order. */
    List<Integer> running() {
      return attempt.getLiveContainers().stream().map(container -> nodes.indexOf(container.getNodeId())).sorted()
          .collect(Collectors.toList());
    }

    /** Those that {@link #run} placed, and that have been preempted. */
    List<RMContainer> killed() {
      return placed.stream().filter(container -> container.completed()
          && container.getContainerExitStatus() == ContainerExitStatus.PREEMPTED).collect(Collectors.toList());
    }
  }

  static ResourceRequest request(String place, int count, Resource size) {
    return ResourceRequest.newInstance(Priority.newInstance(1), place, Resources.clone(size), count, true, "");
  }
}
