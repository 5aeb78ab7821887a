package io.github.preemptd.yarn;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Describes the scheduler as it runs. It is read piece by piece, without the scheduler's lock, and so is not of one
 * instant. That is safe: a kill needs the same victim in rounds a whole grace apart, and Holds checks it once more.
 *
 * <p>A reservation is described as the pending request that it stands for. YARN ties neither the request to that
 * node nor their numbers to each other, so as a reserved container it would have victims die on the wrong node, or
 * for more containers than the app wants.
 */
final class Snapshot {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private final CapacityScheduler scheduler;
  private final Waits waits;
  private final long now = System.currentTimeMillis();
  private final Map<NodeId, Node> nodes = new HashMap<>();
  private final Map<String, List<FiCaSchedulerNode>> partitions = new TreeMap<>();
  /** Containers that their apps have lost, and whose room is not free until their nodes say so. */
  private final Map<ApplicationId, List<RMContainer>> leaving = new HashMap<>();
  private Json json;
  private Queues queues;
  private Requests requests;

  private static final class Node {
    String id;
    String partition;
    /** Its label is non-exclusive, so work that asked for no label may run here. */
    boolean lends;
    FiCaSchedulerNode live;
    Set<ContainerId> queued;
  }

  Snapshot(CapacityScheduler scheduler, Waits waits) {
    this.scheduler = scheduler;
    this.waits = waits;
  }

  /** What each request of the written snapshot stands for, by {@link Ask#name}. */
  Map<String, Ask> asks() {
    return requests.asks;
  }

  byte[] write(Settings settings, long epoch, long applied, boolean observing) throws IOException {
    ByteArrayBuilder body = new ByteArrayBuilder();
    try (Json opened = new Json(body, scheduler.getResourceCalculator())) {
      json = opened;
      json.out.writeStartObject();
      json.out.writeStringField("cluster", settings.cluster);
      json.time("time", now);
      json.out.writeNumberField("epoch", epoch);
      json.out.writeNumberField("applied", applied);
      Map<String, Object> policy = new TreeMap<>(settings.policy);
      policy.put("observeOnly", observing);
      json.out.writeFieldName("policy");
      json.out.writeRawValue(MAPPER.writeValueAsString(policy));
      json.out.writeObjectFieldStart("units");
      json.out.writeStringField(ResourceInformation.MEMORY_URI, "MiB");
      json.out.writeEndObject();

      writeNodes();
      queues = new Queues(scheduler, json, partitions.keySet());
      Caps caps = new Caps(scheduler, json);
      requests = new Requests(json, partitions, caps, waits);
      List<FiCaSchedulerApp> apps = writeApps();
      caps.write(apps);
      queues.write(policy.containsKey("intraQueueOrder"));
      json.out.writeEndObject();
    }
    return body.toByteArray();
  }

  private void writeNodes() throws IOException {
    Set<String> lending = scheduler.getRMContext().getNodeLabelManager().getClusterNodeLabels().stream()
        .filter(label -> !label.isExclusive()).map(NodeLabel::getName).collect(Collectors.toSet());
    json.out.writeArrayFieldStart("nodes");
    for (FiCaSchedulerNode live : scheduler.getAllNodes()) {
      Node node = new Node();
      node.id = live.getNodeID().toString();
      node.partition = live.getPartition();
      node.lends = lending.contains(node.partition);
      node.live = live;
      nodes.put(live.getNodeID(), node);
      partitions.computeIfAbsent(node.partition, name -> new ArrayList<>()).add(live);
      for (RMContainer container : live.getCopiedListOfRunningContainers()) {
        if (container.completed() && container.getExecutionType() == ExecutionType.GUARANTEED) {
          leaving.computeIfAbsent(container.getApplicationAttemptId().getApplicationId(), id -> new ArrayList<>())
              .add(container);
        }
      }

      // A node that was made smaller keeps its containers. To call it overfull would have some of them killed.
      Resource total = live.getTotalResource();
      Resource allocated = live.getAllocatedResource();
      boolean shrunk = !scheduler.getResourceCalculator().fitsIn(allocated, total);
      json.out.writeStartObject();
      json.out.writeStringField("id", node.id);
      json.size("capacity", shrunk ? Resources.componentwiseMax(total, allocated) : total);
      if (!node.partition.isEmpty()) {
        json.out.writeStringField("partition", Json.name(node.partition));
      }
      json.flag("unschedulable", shrunk || live.getRMNode().getState() != NodeState.RUNNING);
      json.out.writeEndObject();
    }
    json.out.writeEndArray();
  }

  private List<FiCaSchedulerApp> writeApps() throws IOException {
    List<FiCaSchedulerApp> apps = new ArrayList<>();
    waits.begin(now);
    json.out.writeArrayFieldStart("apps");
    for (SchedulerApplication<FiCaSchedulerApp> application : scheduler.getSchedulerApplications().values()) {
      FiCaSchedulerApp app = application.getCurrentAppAttempt();
      if (app != null) {
        apps.add(app);
        writeApp(app);
      }
    }
    for (ApplicationId ended : new ArrayList<>(leaving.keySet())) {
      json.out.writeStartObject();
      json.out.writeStringField("id", ended.toString());
      json.out.writeArrayFieldStart("containers");
      writeLeaving(ended);
      json.out.writeEndArray();
      json.out.writeEndObject();
    }
    json.out.writeEndArray();
    return apps;
  }

  private void writeApp(FiCaSchedulerApp app) throws IOException {
    // In this order, a container that starts meanwhile is counted twice, and never missed.
    List<Ask> asks = Ask.all(app);
    Collection<RMContainer> containers = app.getLiveContainers();
    CSQueue leaf = (CSQueue) app.getQueue();
    RMApp submitted = scheduler.getRMContext().getRMApps().get(app.getApplicationId());

    json.out.writeStartObject();
    json.out.writeStringField("id", app.getApplicationId().toString());
    json.out.writeStringField("user", Json.name(app.getUser()));
    json.out.writeNumberField("priority", app.getPriority() == null ? 0 : app.getPriority().getPriority());
    json.time("submittedAt", submitted == null ? 0 : submitted.getSubmitTime());
    // A queue that was made a moment ago is left for the next round.
    if (queues.has(leaf)) {
      json.out.writeStringField("queue", Json.name(leaf.getQueuePath()));
      requests.write(app, asks, containers);
    }
    json.out.writeArrayFieldStart("containers");
    for (RMContainer container : containers) {
      Node node = nodes.get(container.getNodeId());
      if (node != null) {
        writeContainer(container, node, leaf);
      }
    }
    writeLeaving(app.getApplicationId());
    json.out.writeEndArray();
    json.out.writeEndObject();
  }

  private void writeLeaving(ApplicationId app) throws IOException {
    for (RMContainer container : leaving.getOrDefault(app, Collections.emptyList())) {
      startContainer(container, nodes.get(container.getNodeId()));
      json.time("terminatingSince", container.getFinishTime() > 0 ? container.getFinishTime() : now);
      json.out.writeEndObject();
    }
    leaving.remove(app);
  }

  private void startContainer(RMContainer container, Node node) throws IOException {
    json.out.writeStartObject();
    json.out.writeStringField("id", container.getContainerId().toString());
    json.out.writeStringField("node", node.id);
    json.size("resources", container.getAllocatedResource());
    json.time("startedAt", container.getCreationTime());
  }

  private void writeContainer(RMContainer container, Node node, CSQueue leaf) throws IOException {
    boolean master = container.isAMContainer();
    boolean opportunistic = container.getExecutionType() == ExecutionType.OPPORTUNISTIC;
    boolean borrows = node.lends && !opportunistic && !master && container.getNodeLabelExpression().isEmpty();
    startContainer(container, node);
    // Among an app's containers, YARN serves the lowest number first.
    json.out.writeNumberField("priority", -(long) container.getAllocatedPriority().getPriority());
    json.flag("master", master);
    if (opportunistic || borrows) {
      json.out.writeStringField("executionType", "opportunistic");
      json.flag("protected", leaf.getPreemptionDisabled());
    }
    if (borrows) {
      queues.borrow(leaf, node.partition, container.getAllocatedResource());
    }
    if (opportunistic && queued(node).contains(container.getContainerId())) {
      json.out.writeStringField("state", "queued");
    }
    json.out.writeEndObject();
  }

  /**
   * The opportunistic containers that wait on a node. The ResourceManager is not told which they are, but a
   * NodeManager runs them oldest first, in the room that guaranteed ones leave.
   */
  private Set<ContainerId> queued(Node node) {
    if (node.queued == null) {
      node.queued = new HashSet<>();
      Resource spare = Resources.clone(node.live.getUnallocatedResource());
      List<RMContainer> containers = node.live.getCopiedListOfRunningContainers();
      containers.removeIf(container -> container.getExecutionType() != ExecutionType.OPPORTUNISTIC);
      containers.sort(Comparator.comparingLong(RMContainer::getCreationTime).thenComparing(Comparator.naturalOrder()));
      for (RMContainer container : containers) {
        if (scheduler.getResourceCalculator().fitsIn(container.getAllocatedResource(), spare)) {
          Resources.subtractFrom(spare, container.getAllocatedResource());
        } else {
          node.queued.add(container.getContainerId());
        }
      }
    }
    return node.queued;
  }
}
