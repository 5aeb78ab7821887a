import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Prints 1, 2, 3... from timed tasks on a pool of threads, until the file "go" exists. */
class Busy {
  public static void main(String[] args) throws Exception {
    var pool = Executors.newScheduledThreadPool(3);
    for (int done = 0; !Files.exists(Path.of("go")); ) {
      int next = done + 1;
      done = pool.schedule(() -> new byte[100_000 + next].length - 100_000, 20, TimeUnit.MILLISECONDS).get();
      System.out.println(done);
    }
    pool.shutdown();
  }
}
