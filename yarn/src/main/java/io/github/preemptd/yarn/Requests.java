package io.github.preemptd.yarn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** Describes what apps wait for, and where it may run. */
final class Requests {
  /** Bounds the walks over nodes in one round. It also keeps the lists of nodes within the service's limit. */
  private static final int MOST_NODES_TRIED = 2_000_000;
  private static final int MOST_WALKS_OF_AN_APP = 100;

  /** By {@link Ask#name}. */
  final Map<String, Ask> asks = new HashMap<>();

  private final Json json;
  private final Map<String, List<FiCaSchedulerNode>> partitions;
  private final Caps caps;
  private final Waits waits;
  private int nodesTried;

  /** Some containers of an ask, and the only nodes that they may use. Null is for any. */
  private static final class Request {
    final String id;
    final int count;
    final List<NodeId> nodes;

    Request(String id, int count, List<NodeId> nodes) {
      this.id = id;
      this.count = count;
      this.nodes = nodes;
    }
  }

  Requests(Json json, Map<String, List<FiCaSchedulerNode>> partitions, Caps caps, Waits waits) {
    this.json = json;
    this.partitions = partitions;
    this.caps = caps;
    this.waits = waits;
  }

  void write(FiCaSchedulerApp app, List<Ask> pending, Collection<RMContainer> containers) throws IOException {
    if (pending.isEmpty()) {
      return;
    }
    boolean master = app.isWaitingForAMContainer();
    // YARN keeps a master away from the nodes on which earlier attempts failed.
    boolean blacklists =
        master ? app.getApplicationAttemptId().getAttemptId() > 1 : !app.getBlacklistedNodes().isEmpty();
    Map<SchedulerRequestKey, Integer> started = waits.started(containers);
    int walks = 0;
    json.out.writeArrayFieldStart("requests");
    for (Ask ask : pending) {
      ask.moving = started.containsKey(ask.key);
      long since = waits.since(ask, started.getOrDefault(ask.key, 0));
      List<Request> requests = Collections.singletonList(new Request(ask.id(), ask.count, null));
      if (blacklists || isConstrained(ask) || !ask.placement.canDelayTo(ResourceRequest.ANY)) {
        if (++walks > MOST_WALKS_OF_AN_APP || nodesTried > MOST_NODES_TRIED) {
          continue;
        }
        requests = confined(ask);
      }
      for (Request request : requests) {
        asks.put(Ask.name(app.getApplicationId().toString(), request.id), ask);
        json.out.writeStartObject();
        json.out.writeStringField("id", request.id);
        json.size("resources", ask.size);
        json.out.writeNumberField("count", request.count);
        json.out.writeStringField("partition", Json.name(ask.partition));
        json.flag("master", master);
        json.time("pendingSince", since);
        json.texts("caps", Collections.singleton(caps.of(ask, !containers.isEmpty())));
        if (request.nodes != null) {
          json.texts("nodes", request.nodes);
        }
        json.out.writeEndObject();
      }
    }
    json.out.writeEndArray();
  }

  /** A constraint may be on the request itself, or on its tags. */
  private static boolean isConstrained(Ask ask) {
    SchedulingRequest request = ask.placement.getSchedulingRequest();
    return request != null && (request.getPlacementConstraint() != null || !request.getAllocationTags().isEmpty());
  }

  /** Requests for which any placement on their nodes is one that YARN accepts. */
  private List<Request> confined(Ask ask) {
    Map<String, List<NodeId>> places = new TreeMap<>();
    for (FiCaSchedulerNode node : partitions.getOrDefault(ask.partition, Collections.emptyList())) {
      nodesTried++;
      String place = ask.place(node);
      if (place != null && ask.allows(node)) {
        places.computeIfAbsent(place, name -> new ArrayList<>()).add(node.getNodeID());
      }
    }
    List<Request> apart = new ArrayList<>();
    List<NodeId> all = new ArrayList<>();
    long sum = 0;
    // Under a constraint such as anti-affinity, each container changes where the next may go.
    int least = isConstrained(ask) ? 1 : ask.count;
    for (Map.Entry<String, List<NodeId>> place : places.entrySet()) {
      int count = Math.min(ask.placement.getOutstandingAsksCount(place.getKey()), ask.count);
      apart.add(new Request(ask.id() + "@" + Json.name(place.getKey()), count, place.getValue()));
      all.addAll(place.getValue());
      sum += count;
      least = Math.min(least, count);
    }
    // Places that add up to more than the whole are alternatives. What is left of those follows in later rounds.
    return apart.size() > 1 && sum <= ask.count ? apart : Collections.singletonList(new Request(ask.id(), least, all));
  }
}
