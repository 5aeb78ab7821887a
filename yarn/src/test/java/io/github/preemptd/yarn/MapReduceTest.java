package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TypeConverter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.AMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.CheckpointAMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.KillAMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.app.rm.preemption.NoopAMPreemptionPolicy;
import org.apache.hadoop.mapreduce.v2.jobhistory.JHAdminConfig;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.Context;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A real job counts words on one node, and its reducer is in the way of a queue that is owed the room. */
class MapReduceTest extends TestBase<RealYarn> {
  private static final String GATE = "test.gate";

  private Path gate;
  private Job job;
  private ApplicationId app;

  /** Says that it has begun, and waits at a gate until the test has seen enough. */
  public static final class GatedSum extends IntSumReducer<Text> {
    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      Path gate = Paths.get(context.getConfiguration().get(GATE));
      Files.write(gate.resolve("reached"), new byte[0]);
      while (!Files.exists(gate.resolve("open"))) {
        context.progress();
        Thread.sleep(100);
      }
    }
  }

  @Override
  RealYarn configure(String url) throws IOException {
    return new RealYarn(url);
  }

  @BeforeEach
  void configureForMapReduce() throws IOException {
    yarn.queues("root.prod.capacity=75", "root.batch.capacity=25");
    yarn.conf.set(YarnConfiguration.NM_AUX_SERVICES, ShuffleHandler.MAPREDUCE_SHUFFLE_SERVICEID);
    yarn.conf.set("yarn.nodemanager.aux-services.mapreduce_shuffle.class", ShuffleHandler.class.getName());
    yarn.conf.setInt(ShuffleHandler.SHUFFLE_PORT_CONFIG_KEY, 0);
    gate = Files.createDirectory(yarn.folder.resolve("gate"));
  }

  @AfterEach
  void closeJob() throws IOException {
    if (job != null) {
      job.close();
    }
  }

  @Test
  void underNoopTheReducerRunsOnUntilItIsKilled() throws Exception {
    Master prod = contend(NoopAMPreemptionPolicy.class, 2_000).awaitRunning(1);
    awaitCounter(JobCounter.NUM_KILLED_REDUCES);
    assertEquals(0, counter(JobCounter.TASKS_REQ_PREEMPT));
    finish(prod, 1);
  }

  @Test
  void underKillTheMasterGivesTheRoomUpAtOnce() throws Exception {
    Master prod = contend(KillAMPreemptionPolicy.class, 600_000).awaitRunning(1);
    awaitCounter(JobCounter.NUM_KILLED_REDUCES);
    awaitCounter(JobCounter.TASKS_REQ_PREEMPT);
    finish(prod, 0);
  }

  /** Hadoop ships no reducer that saves its work, so this one is told to and then killed. */
  @Test
  void underCheckpointTheReducerIsToldToSave() throws Exception {
    Master prod = contend(CheckpointAMPreemptionPolicy.class, 10_000);
    awaitCounter(JobCounter.TASKS_REQ_PREEMPT);
    ContainerId reducer = RealYarn.Messages.WARNED.get(0);
    Path log = yarn.logs().resolve(app.toString()).resolve(reducer.toString()).resolve("syslog");
    await("the task to hear", () -> Files.readAllLines(log).toString().contains("setting mustPreempt to true"));
    finish(prod.awaitRunning(1), 1);
  }

  /** Starts the job, and once its reducer runs, asks for that room from the other queue. */
  private Master contend(Class<? extends AMPreemptionPolicy> policy, long graceMillis) throws Exception {
    yarn.conf.setLong(Yarn.GRACE, graceMillis);
    yarn.start(1);
    Path input = Files.write(yarn.folder.resolve("input"), Arrays.asList("to be or not", "to be"));
    job = Job.getInstance(jobSettings(policy));
    job.setMapperClass(TokenCounterMapper.class);
    job.setReducerClass(GatedSum.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    job.getConfiguration().set(FileInputFormat.INPUT_DIR, input.toUri().toString());
    job.getConfiguration().set(FileOutputFormat.OUTDIR, yarn.folder.resolve("output").toUri().toString());
    job.submit();
    app = TypeConverter.toYarn(job.getJobID()).getAppId();
    await("the reducer", () -> {
      assertFalse(yarn.app(app).isAppInCompletedStates(), () -> yarn.app(app).getDiagnostics().toString());
      return Files.exists(gate.resolve("reached"));
    });
    return yarn.master("prod").ask(1, Yarn.gb(3));
  }

  private Configuration jobSettings(Class<? extends AMPreemptionPolicy> policy) {
    Configuration conf = new Configuration(yarn.conf);
    conf.set(GATE, gate.toString());
    conf.setClass(MRJobConfig.MR_AM_PREEMPTION_POLICY, policy, AMPreemptionPolicy.class);
    conf.setBoolean(MRJobConfig.TASK_PREEMPTION, true);
    conf.set(MRConfig.FRAMEWORK_NAME, MRConfig.YARN_FRAMEWORK_NAME);
    conf.set(MRJobConfig.QUEUE_NAME, "batch");
    conf.set(MRJobConfig.MR_AM_STAGING_DIR, yarn.folder.resolve("staging").toString());
    conf.set(JHAdminConfig.MR_HISTORY_ADDRESS, "");
    conf.set(MRJobConfig.MAPREDUCE_APPLICATION_CLASSPATH, System.getProperty("java.class.path"));
    conf.setInt(MRJobConfig.MR_AM_VMEM_MB, Yarn.GB);
    conf.setInt(MRJobConfig.MAP_MEMORY_MB, Yarn.GB);
    conf.setInt(MRJobConfig.REDUCE_MEMORY_MB, 3 * Yarn.GB);
    conf.setInt(MRJobConfig.IO_SORT_MB, 1);
    conf.setBoolean(MRJobConfig.REDUCE_SPECULATIVE, false);
    conf.setInt(MRJobConfig.MR_AM_TO_RM_HEARTBEAT_INTERVAL_MS, 200);
    conf.setInt(MRJobConfig.TASK_PROGRESS_REPORT_INTERVAL, 200);
    String options = "-Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC " + System.getProperty("test.opens", "");
    for (String key : Arrays.asList(
        MRJobConfig.MR_AM_COMMAND_OPTS, MRJobConfig.MAP_JAVA_OPTS, MRJobConfig.REDUCE_JAVA_OPTS)) {
      conf.set(key, options);
    }
    return conf;
  }

  private long counter(JobCounter counter) throws IOException {
    return job.getCounters().findCounter(counter).getValue();
  }

  private void awaitCounter(JobCounter counter) throws Exception {
    await(counter.toString(), () -> counter(counter) > 0);
    assertEquals(1, counter(counter));
  }

  /** Gives the room back, and expects the right output after one warning and this many kills by YARN. */
  private void finish(Master prod, int kills) throws Exception {
    Files.write(gate.resolve("open"), new byte[0]);
    prod.release(prod.running.get(0));
    await("the job's end", () -> yarn.app(app).getFinalApplicationStatus() != FinalApplicationStatus.UNDEFINED);

    assertEquals(FinalApplicationStatus.SUCCEEDED, yarn.app(app).getFinalApplicationStatus());
    assertEquals(Arrays.asList("be\t2", "not\t1", "or\t1", "to\t2"),
        Files.readAllLines(yarn.folder.resolve("output").resolve("part-r-00000")));
    assertEquals(1, RealYarn.Messages.WARNED.size());
    assertEquals(kills, yarn.app(app).getRMAppMetrics().getNumNonAMContainersPreempted());
  }
}
