//go:build linux

package freeze

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/rpc"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// leastPatience is what even the smallest restore is given.
const leastPatience = 2 * time.Minute

// Setting is what a command runs in.
type Setting struct {
	Folder *Folder
	// Scratch is a private folder on this node.
	Scratch string
	// Identity tells the job from another with the same ids. An image is restored only under its own.
	Identity              string
	Args, Env             []string
	Stdin, Stdout, Stderr *os.File
	Logf                  func(format string, args ...any)
}

// Sandbox is a running command that can be frozen. The command dies with this process.
type Sandbox struct {
	Setting
	clock  *os.Process
	keeper *rpc.Client
	// input is nil if the command has opened its own. There is one outlet if both go to one place, which keeps their order.
	input   *inlet
	outlets []*outlet
	began   time.Time
	// trails are those of the images that may be the task's checkpoint.
	trails []*trail
	// These are by the path of a file that the command appends to.
	shared     map[string]bool
	firstSizes map[string]int64
}

// ErrOtherJob marks an image that is whole, and of another Identity.
var ErrOtherJob = errors.New("the task's image is another job's")

// ErrCommand marks a fault of the command itself, which would not have started without a Sandbox either.
var ErrCommand = errors.New("cannot execute")

// Start runs a command from its beginning.
func Start(setting Setting, path string) (*Sandbox, error) {
	command := Command{Path: path, Args: setting.Args}
	command.Stdin, command.Offset = reopenable(setting.Stdin)
	s, err := open(setting, nil, command.Stdin == "", sameFile(setting.Stdout, setting.Stderr))
	if err != nil {
		return nil, err
	}
	var refusal syscall.Errno
	if err = s.keeper.Call("keeper.Start", command, &refusal); refusal != 0 {
		err = fmt.Errorf("%w %s: %w", ErrCommand, path, refusal)
	}
	if err != nil {
		s.abandon()
		return nil, err
	}
	s.relay()
	return s, nil
}

// Restore lets a command go on from an image.
func Restore(setting Setting, id string) (*Sandbox, error) {
	began, name := time.Now(), strings.TrimPrefix(id, idPrefix)
	m, err := setting.Folder.verify(name, setting.Identity)
	if err == nil {
		err = checkCRIU()
	}
	if err != nil {
		return nil, err
	}
	// CRIU can hang where it fails. Reading the image has shown how long it should take.
	patience := (leastPatience + 20*time.Since(began)).Round(time.Second)
	earlier, err := setting.Folder.readTrail(name)
	if err != nil {
		return nil, err
	}
	s, err := open(setting, &m.Clocks, m.Pipes[0] != "", m.Pipes[2] == "")
	if err != nil {
		return nil, err
	}
	s.began = m.Began
	if err = s.rewind(name, m, earlier); err == nil {
		select {
		case call := <-s.keeper.Go("keeper.Restore", Thaw{name, m.Pipes}, nil, nil).Done:
			err = call.Error
		case <-time.After(patience):
			err = fmt.Errorf("criu has not finished in %s", patience)
		}
	}
	if err != nil {
		s.abandon()
		if earlier == nil {
			_ = s.Folder.root.Remove(filepath.Join(name, trailName))
		}
		return nil, err
	}
	if earlier != nil {
		s.Logf("going back to the image of %s, since the run that went on from it left no newer one", m.Taken.Format(time.RFC3339))
	}
	for _, saved := range m.Outputs {
		for _, out := range s.files() {
			if err := out.resume(s.Folder.root, saved, filepath.Join(name, saved.Copy), earlier != nil); err != nil {
				s.Logf("cannot put the earlier output back in %s: %v", saved.Path, err)
			}
		}
	}
	// Freezes that were cut short leave parts of images.
	_ = s.Folder.prune(name)
	s.relay()
	return s, nil
}

// open starts the stages, up to a keeper that has no command yet.
func open(setting Setting, at *clocks, piped, merged bool) (_ *Sandbox, err error) {
	s := &Sandbox{Setting: setting, began: time.Now(), shared: map[string]bool{}, firstSizes: map[string]int64{}}
	pipe := func() (reader, writer *os.File) {
		reader, writer, failure := os.Pipe()
		err = cmp.Or(err, failure)
		return reader, writer
	}
	// The stages get an input of their own in any case, so that they cannot read this process's.
	stdin, feed := pipe()
	defer stdin.Close()
	if piped {
		s.input = &inlet{from: setting.Stdin, pipe: feed, name: nameOf(feed)}
	} else {
		_ = feed.Close()
	}
	streams := []*os.File{stdin}
	for i, to := range []*os.File{setting.Stdout, setting.Stderr} {
		if i == 1 && merged {
			streams = append(streams, streams[1])
			break
		}
		reader, writer := pipe()
		defer writer.Close()
		out := &outlet{pipe: reader, to: to, name: nameOf(reader), ended: make(chan struct{})}
		out.start = out.size()
		s.outlets, streams = append(s.outlets, out), append(streams, writer)
	}
	if err != nil {
		return nil, err
	}
	return s, s.startStages(at, streams)
}

func (s *Sandbox) startStages(at *clocks, streams []*os.File) error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	unix.CloseOnExec(ends[0])
	control := os.NewFile(uintptr(ends[0]), "control")
	folder, err := inheritable(s.Folder.file)
	if err == nil {
		defer unix.Close(folder)
		told, _ := json.Marshal(plan{Control: ends[1], Folder: folder, Scratch: s.Scratch, Clocks: at})
		namespace := newUserNamespace(0)
		// Ctrl-C must not reach CRIU.
		namespace.Setsid = true
		s.clock, err = os.StartProcess(self, []string{clockStage, string(told)}, &os.ProcAttr{Env: s.Env, Files: streams, Sys: namespace})
	}
	_ = unix.Close(ends[1])
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("the kernel forbids this user a user namespace, or is older than 5.9: %w", failure.Err)
	}
	if err != nil {
		return errors.Join(err, control.Close())
	}
	// The keeper says nothing more until it is called, so the buffer takes only this line.
	if failure, _ := bufio.NewReader(control).ReadString('\n'); failure != "\n" {
		_ = control.Close()
		_, _ = s.clock.Wait()
		return errors.New(cmp.Or(strings.TrimSpace(failure), "the process that makes the namespaces was killed"))
	}
	s.keeper = rpc.NewClient(hangUp{control})
	return nil
}

// hangUp closes a socket although a read is waiting on it.
type hangUp struct{ *os.File }

func (h hangUp) Close() error {
	return errors.Join(unix.Shutdown(int(h.Fd()), unix.SHUT_RDWR), h.File.Close())
}

func (s *Sandbox) relay() {
	if s.input != nil {
		go s.input.relay()
	}
	for _, out := range s.outlets {
		go out.relay(s.Logf)
	}
}

// files lists the outlets that lead to different places.
func (s *Sandbox) files() []*outlet {
	if sameFile(s.Stdout, s.Stderr) {
		return s.outlets[:1]
	}
	return s.outlets
}

// abandon ends the stages and all that runs in them.
func (s *Sandbox) abandon() {
	_ = s.keeper.Close()
	_, _ = s.clock.Wait()
}

// Signal can fail only for a command that has just ended, which Wait will tell.
func (s *Sandbox) Signal(sent syscall.Signal, to Whom) {
	_ = s.keeper.Call("keeper.Signal", Delivery{sent, to}, nil)
}

// Wait returns when the command has ended.
func (s *Sandbox) Wait() (status syscall.WaitStatus) {
	if err := s.keeper.Call("keeper.Wait", None{}, &status); err != nil {
		// The keeper was killed, and the command with it.
		return syscall.WaitStatus(syscall.SIGKILL)
	}
	return status
}

// Close ends what the command has left behind, and returns once all its output has been passed on.
func (s *Sandbox) Close() {
	_ = s.keeper.Call("keeper.Linger", None{}, nil)
	s.abandon()
	for _, out := range s.outlets {
		<-out.ended
	}
}

// Survey looks at the command without disturbing it.
func (s *Sandbox) Survey() Survey {
	var found Survey
	if err := s.keeper.Call("keeper.Survey", None{}, &found); err != nil {
		return found
	}
	s.follow(found.Written)
	for _, out := range s.files() {
		found.Bytes += max(0, out.size()-out.start)
	}
	if _, obstacle := s.input.state(); obstacle != "" {
		found.Obstacle = obstacle
	} else if room := s.Folder.room(); found.Obstacle == "" && room < found.Bytes {
		found.Obstacle = fmt.Sprintf("its image needs %d MB, and %s has room for %d MB", found.Bytes/1e6+1, filepath.Dir(s.Folder.Path), room/1e6)
	}
	return found
}

// Freeze writes an image and gives it to record while the command is held still. Only if all that
// succeeds is the command killed, and are older images deleted. Otherwise it runs on.
func (s *Sandbox) Freeze(record func(Image) error) error {
	input, obstacle := s.input.state()
	if obstacle != "" {
		return errors.New(obstacle)
	}
	began, name := time.Now(), newImageName()
	if err := s.Folder.root.Mkdir(name, 0o700); err != nil {
		return err
	}
	var held Held
	if err := s.keeper.Call("keeper.Dump", name, &held); err != nil {
		_ = s.Folder.root.RemoveAll(name)
		return err
	}
	m, bytes, err := s.complete(name, held, input)
	if err != nil {
		_ = s.keeper.Call("keeper.Release", false, nil)
		_ = s.Folder.root.RemoveAll(name)
		return err
	}
	// The image stays even if this fails, since the record may have been made and only the reply lost.
	err = record(Image{ID: idPrefix + name, Bytes: bytes, Took: time.Since(began)})
	if err != nil {
		// Without a trail it would pass for the command's latest state.
		if s.beginTrail(name, append(m.Written, s.nearby(m)...)) != nil {
			_ = s.Folder.root.RemoveAll(name)
		}
	}
	_ = s.keeper.Call("keeper.Release", err == nil, nil)
	if err == nil {
		if err := s.Folder.prune(name); err != nil {
			s.Logf("cannot delete an older image in %s: %v", s.Folder.Path, err)
		}
	}
	return err
}

// complete adds to CRIU's files, and seals the image. The input was as given before the dump.
func (s *Sandbox) complete(name string, held Held, input string) (m *manifest, bytes int64, err error) {
	now, obstacle := s.input.state()
	if now != input {
		obstacle = "its standard input changed meanwhile"
	}
	if obstacle = cmp.Or(held.Obstacle, obstacle); obstacle != "" {
		return nil, 0, errors.New(obstacle)
	}
	image, err := s.Folder.root.OpenRoot(name)
	if err != nil {
		return nil, 0, err
	}
	defer image.Close()
	s.follow(held.Written)
	// Many processes may have one file open.
	order := func(a, b writtenFile) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manner, b.Manner))
	}
	slices.SortFunc(held.Written, order)
	held.Written = slices.CompactFunc(held.Written, func(a, b writtenFile) bool { return order(a, b) == 0 })
	m = &manifest{
		Identity: s.Identity, Began: s.began, Taken: time.Now(), Folders: held.Folders, Clocks: held.Clocks, Written: held.Written, Pipes: [3]string{input},
	}
	for i, out := range s.outlets {
		out.drain()
		m.Pipes[1+i] = out.name
	}
	for i, out := range s.files() {
		if saved, err := out.save(image, fmt.Sprint("output-", 1+i)); err != nil {
			return nil, 0, err
		} else if saved != nil {
			m.Outputs = append(m.Outputs, *saved)
		}
	}
	bytes, err = s.Folder.seal(image, m)
	return m, bytes, err
}
