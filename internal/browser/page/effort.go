package page

import "qz/internal/fault"

// ReadEffortSignal recognises the console messages with which inspector/base/effort.js says that it has begun or ended
// long work. A page cannot write them, since it does not know the channel.
func ReadEffortSignal(message string) (isWorking, isSignal bool) {
	isWorking = message == channel+":works"
	return isWorking, isWorking || message == channel+":rests"
}

// TooLarge is the error of a call whose time ran out during the inspector's own work.
func TooLarge() *fault.Error {
	return fault.New(fault.ToolTimeout, "qz ran out of time looking through this large page. The page itself is fine.").
		Advise("Pass a larger timeout, or narrow the call with target or within.").Because(fault.PageTooLarge)
}
