package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.fs.FileUtil;

/** A real "preemptd serve" with a private Postgres. The variable PREEMPTD names the program. */
final class Preemptd {
  private static final Pattern ADDRESS = Pattern.compile("https?://127\\.0\\.0\\.1:\\d+");

  String url;

  private final Path folder = Files.createTempDirectory("preemptd-yarn");
  private final List<String> flags;
  private final String listen = Yarn.freeAddress();
  private Process process;

  Preemptd(String... flags) throws Exception {
    this.flags = Arrays.asList(flags);
    start();
  }

  /** A second start is on the same port and the same data. */
  void start() throws Exception {
    List<String> command = command("serve", "--listen", listen);
    command.addAll(flags);
    Path log = folder.resolve("log");
    process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    await("the service to listen", () -> {
      String text = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
      assertTrue(process.isAlive(), text);
      Matcher address = ADDRESS.matcher(text);
      if (address.find()) {
        url = address.group();
      }
      return address.find(0);
    });
  }

  void stop() throws InterruptedException {
    process.destroy();
    process.waitFor();
  }

  void remove() throws InterruptedException {
    stop();
    FileUtil.fullyDelete(folder.toFile());
  }

  String createToken(String cluster) throws Exception {
    return run(command("token", "create", "--role", "scheduler", "--cluster", cluster)).trim();
  }

  void setPolicy(String cluster, String setting) throws Exception {
    run(Arrays.asList(System.getenv("PREEMPTD"), "policy", "set", setting, "--url", url, "--cluster", cluster,
        "--new-cluster", "--reason", "test"));
  }

  private List<String> command(String... words) {
    List<String> command = new ArrayList<>();
    command.add(Objects.requireNonNull(System.getenv("PREEMPTD"), "PREEMPTD is not set: use scripts/test-yarn"));
    command.addAll(Arrays.asList(words));
    command.add("--data-dir=" + folder.resolve("data"));
    return command;
  }

  static String run(List<String> command) throws Exception {
    Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.appendTo(
        new File("target/commands.log"))).start();
    String output = IOUtils.toString(process.getInputStream(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), command + " failed. See target/commands.log.");
    return output;
  }
}
