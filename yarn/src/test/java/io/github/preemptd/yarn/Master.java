package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;

import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.util.Records;

/** An app's master, on YARN's own clients. It runs "sleep" in each container, and asks again for one that it loses. */
final class Master {
  final List<Container> running = new CopyOnWriteArrayList<>();
  final List<ContainerId> warned = new CopyOnWriteArrayList<>();
  final List<ContainerId> preempted = new CopyOnWriteArrayList<>();
  volatile long lastStart;

  private final RealYarn yarn;
  private final UserGroupInformation user = UserGroupInformation.createRemoteUser("master");
  private final AMRMClient<AMRMClient.ContainerRequest> scheduler = AMRMClient.createAMRMClient();
  private final NMClient nodes = NMClient.createNMClient();
  private final List<AMRMClient.ContainerRequest> asked = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService heart = Executors.newSingleThreadScheduledExecutor();
  private volatile Exception fault;

  Master(RealYarn yarn, Token<AMRMTokenIdentifier> token) throws Exception {
    this.yarn = yarn;
    NMTokenCache tokens = new NMTokenCache();
    scheduler.setNMTokenCache(tokens);
    nodes.setNMTokenCache(tokens);
    nodes.cleanupRunningContainersOnStop(false);
    user.addToken(token);
    user.doAs((PrivilegedExceptionAction<?>) () -> {
      scheduler.init(yarn.conf);
      scheduler.start();
      nodes.init(yarn.conf);
      nodes.start();
      return scheduler.registerApplicationMaster("127.0.0.1", 0, "");
    });
    heart.scheduleWithFixedDelay(() -> {
      try {
        user.doAs((PrivilegedExceptionAction<?>) this::heartbeat);
      } catch (IOException | InterruptedException | RuntimeException e) {
        fault = e;
      }
    }, 0, 200, TimeUnit.MILLISECONDS);
  }

  Master ask(int count, Resource size) {
    for (int i = 0; i < count; i++) {
      AMRMClient.ContainerRequest request =
          new AMRMClient.ContainerRequest(size, null, null, Priority.newInstance((int) size.getMemorySize()));
      asked.add(request);
      scheduler.addContainerRequest(request);
    }
    return this;
  }

  void withdraw() {
    asked.forEach(scheduler::removeContainerRequest);
    asked.clear();
  }

  void release(Container container) {
    running.remove(container);
    scheduler.releaseAssignedContainer(container.getId());
  }

  /** Waits until just this many of its containers have a process. */
  Master awaitRunning(int count) throws Exception {
    await(count + " containers to run", () -> {
      if (fault != null) {
        throw fault;
      }
      return running.size() == count && running.stream().allMatch(container -> yarn.isRunning(container.getId()));
    });
    return this;
  }

  private AllocateResponse heartbeat() throws IOException, YarnException {
    AllocateResponse response = scheduler.allocate(0);
    warned.addAll(RealYarn.warned(response));
    for (ContainerStatus status : response.getCompletedContainersStatuses()) {
      for (Container container : running) {
        if (container.getId().equals(status.getContainerId())) {
          if (status.getExitStatus() == ContainerExitStatus.PREEMPTED) {
            preempted.add(container.getId());
          }
          running.remove(container);
          ask(1, container.getResource());
        }
      }
    }
    for (Container container : response.getAllocatedContainers()) {
      start(container);
    }
    return response;
  }

  private void start(Container container) throws IOException, YarnException {
    for (AMRMClient.ContainerRequest request : asked) {
      if (request.getPriority().equals(container.getPriority())) {
        asked.remove(request);
        scheduler.removeContainerRequest(request);
        ContainerLaunchContext launch = Records.newRecord(ContainerLaunchContext.class);
        launch.setCommands(Collections.singletonList("sleep 900"));
        nodes.startContainer(container, launch);
        lastStart = System.currentTimeMillis();
        running.add(container);
        return;
      }
    }
    scheduler.releaseAssignedContainer(container.getId());
  }

  void stop() throws InterruptedException {
    heart.shutdown();
    heart.awaitTermination(1, TimeUnit.MINUTES);
    scheduler.stop();
    nodes.stop();
  }
}
