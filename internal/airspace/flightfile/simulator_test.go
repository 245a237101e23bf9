package flightfile

// This file flies a QGC WPL mission step by step, with forces and guidance laws in place of legs and
// time windows. It is the judge of the flight model, so it imports nothing of the project's.

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strconv"
	"strings"
)

const simStepS = 0.1

// simPoint is metres east (real) and north (imaginary) of 47° N 8° E, and above the home of wplOf.
type simPoint struct {
	at complex128
	up float64
}

// The lengths of a degree there.
const simMetresPerLat, simMetresPerLon = 111_170.8, 76_056.0

func simPlace(lat, lon float64) complex128 {
	return complex((lon-8)*simMetresPerLon*math.Cos(lat*math.Pi/180)/math.Cos(47*math.Pi/180), (lat-47)*simMetresPerLat)
}

func (p simPoint) minus(q simPoint) simPoint { return simPoint{p.at - q.at, p.up - q.up} }
func (p simPoint) plus(q simPoint) simPoint  { return simPoint{p.at + q.at, p.up + q.up} }
func (p simPoint) times(k float64) simPoint  { return simPoint{p.at * complex(k, 0), p.up * k} }
func (p simPoint) length() float64           { return math.Hypot(cmplx.Abs(p.at), p.up) }
func (p simPoint) dot(q simPoint) float64    { return real(p.at*cmplx.Conj(q.at)) + p.up*q.up }
func (p simPoint) unit() simPoint            { return p.times(1 / max(p.length(), 1e-9)) }

type simCommand struct {
	number int
	params [7]float64
}

func simCommands(wpl string) (commands []simCommand) {
	for _, line := range strings.Split(strings.TrimSpace(wpl), "\n")[1:] {
		fields := strings.Fields(line)
		var c simCommand
		c.number, _ = strconv.Atoi(fields[3])
		for i := range c.params {
			c.params[i], _ = strconv.ParseFloat(fields[4+i], 64)
		}
		commands = append(commands, c)
	}
	return commands
}

// simVehicle is one vehicle on one day. Its settings are drawn from what the autopilots' defaults allow.
type simVehicle struct {
	random               *rand.Rand
	isPX4, isWing        bool
	ownMPS, commandedMPS float64
	speedError           float64
	wind                 complex128
	// calledHomeS is when the operator ends the mission.
	calledHomeS float64

	position, velocity simPoint
	// target is where the last command ended.
	target simPoint
	// tangent is how a spline sets off: as the leg before it ended, unless that stopped.
	tangent simPoint
	track   []simPoint
	// A wing has a heading and a bank, in radians.
	heading, bank, bankLimit float64
}

func (v *simVehicle) between(least, most float64) float64 {
	return least + v.random.Float64()*(most-least)
}

func (v *simVehicle) clockS() float64 {
	return float64(len(v.track)) * simStepS
}

func (v *simVehicle) isCalledHome() bool {
	return v.calledHomeS > 0 && v.clockS() >= v.calledHomeS
}

func (v *simVehicle) speed() float64 {
	speed := v.ownMPS
	if v.commandedMPS > 0 {
		speed = v.commandedMPS
	}
	return speed * v.speedError
}

// destination reads 0,0 as "here", and for ArduPilot a height of 0 as "as now".
func (v *simVehicle) destination(c simCommand, from simPoint) simPoint {
	if c.params[4] != 0 {
		from.at = simPlace(c.params[4], c.params[5])
	}
	if c.params[6] != 0 || v.isPX4 {
		from.up = c.params[6]
	}
	return from
}

// fly leaves a point in track for every step of the flight.
func (v *simVehicle) fly(wpl string) {
	commands, jumps := simCommands(wpl), map[int]float64{}
	for range int(v.between(0, 4) / simStepS) {
		v.track = append(v.track, v.position)
	}
	isEndless := false
	interrupted := func() bool { return isEndless && v.isCalledHome() }
	for next := 1; next < len(commands) && !interrupted(); next++ {
		c := commands[next]
		switch c.number {
		case 177:
			if isEndless = c.params[1] < 0; isEndless || jumps[next] < c.params[1] {
				jumps[next]++
				next = int(c.params[0]) - 1
			}
		case 178:
			v.commandedMPS = c.params[1]
		case 20:
			if v.position.up > 0.5 {
				v.returnHome()
			}
			return
		default:
			var following *simCommand
			for i := next + 1; i < len(commands) && following == nil; i++ {
				if commands[i].number != 178 {
					following = &commands[i]
				}
			}
			if v.isWing {
				v.obeyOnWing(c, interrupted)
			} else {
				v.obeyOnRotors(c, following, interrupted)
			}
		}
	}
	if v.position.up > 0.5 {
		for !v.isCalledHome() {
			v.accelerateTo(simPoint{})
		}
		v.returnHome()
	}
}

func never() bool { return false }

func (v *simVehicle) acceleration() float64 {
	if v.isPX4 {
		return 3
	}
	return 2.5
}

// accelerateTo moves a multirotor for one step.
func (v *simVehicle) accelerateTo(wanted simPoint) {
	change := wanted.minus(v.velocity)
	share := min(1, v.acceleration()*simStepS/max(cmplx.Abs(change.at), 1e-9), 1.5*simStepS/max(math.Abs(change.up), 1e-9))
	v.velocity = v.velocity.plus(change.times(share))
	v.position = v.position.plus(v.velocity.times(simStepS))
	v.track = append(v.track, v.position)
}

func (v *simVehicle) hover(seconds float64) {
	for range int(seconds / simStepS) {
		v.accelerateTo(v.target.minus(v.position).times(0.5))
	}
}

// topSpeed is the most that a multirotor may do in a direction.
func (v *simVehicle) topSpeed(direction simPoint) float64 {
	verticalMPS := map[[2]bool]float64{{false, false}: 1.5, {false, true}: 2.5, {true, false}: 1.2, {true, true}: 2.8}[[2]bool{v.isPX4, direction.up > 0}]
	return min(v.speed()/max(cmplx.Abs(direction.at), 1e-9), verticalMPS/max(math.Abs(direction.up), 1e-9))
}

// goTo follows the line to a point, and arrives at no more than exitMPS.
func (v *simVehicle) goTo(to simPoint, limitMPS, exitMPS float64, interrupted func() bool) {
	from := v.target
	direction := to.minus(from).unit()
	braking := 0.8 * min(v.acceleration()/max(cmplx.Abs(direction.at), 1e-9), 1.5/max(math.Abs(direction.up), 1e-9))
	acceptM := 0.3
	if v.tangent = (simPoint{}); exitMPS > 0 {
		acceptM, v.tangent = 2, to.minus(from)
	}
	for v.target = to; !interrupted(); {
		leftM := to.minus(v.position).dot(direction)
		if leftM < acceptM {
			return
		}
		speed := min(v.topSpeed(direction), limitMPS, math.Sqrt(exitMPS*exitMPS+2*braking*(leftM-acceptM/2)))
		offTrack := to.minus(direction.times(leftM)).minus(v.position)
		v.accelerateTo(direction.times(speed).plus(offTrack.times(0.7)))
	}
}

func (v *simVehicle) stopAt(to simPoint) {
	v.goTo(to, math.Inf(1), 0, never)
}

func (v *simVehicle) landAt(at complex128) {
	v.stopAt(simPoint{at, v.target.up})
	v.stopAt(simPoint{at, min(v.target.up, 10)})
	v.goTo(simPoint{at, 0}, map[bool]float64{false: 0.5, true: 0.7}[v.isPX4], 0, never)
}

func (v *simVehicle) obeyOnRotors(c simCommand, following *simCommand, interrupted func() bool) {
	to := v.destination(c, v.target)
	var onward simPoint
	if following != nil && (following.number == 16 || following.number == 82) && !(c.params[0] > 0) {
		onward = v.destination(*following, to).minus(to)
	}
	switch c.number {
	case 22:
		v.stopAt(simPoint{v.target.at, to.up})
		if v.isPX4 {
			v.stopAt(to)
		}
	case 21:
		v.landAt(to.at)
	case 93:
		v.hover(c.params[0])
	case 19:
		v.stopAt(to)
		v.hover(c.params[0])
	case 94:
		v.stopAt(to)
		v.goTo(simPoint{to.at, v.between(max(to.up-c.params[0], 0), to.up)}, 0.5, 0, never)
		v.hover(3)
		v.stopAt(to)
	case 18:
		radiusM := c.params[2]
		spoke := v.target.at - to.at
		spoke *= complex(radiusM/cmplx.Abs(spoke), 0)
		v.stopAt(simPoint{to.at + spoke, to.up})
		rate := min(20*math.Pi/180, v.speed()/radiusM, math.Sqrt(v.acceleration()/2/radiusM))
		for angle := 0.0; angle < 2*math.Pi*c.params[0]; angle += rate * simStepS {
			v.position.at = to.at + spoke*cmplx.Rect(1, angle)
			v.track = append(v.track, v.position)
		}
		v.target, v.velocity = v.position, simPoint{}
	case 82:
		if following != nil && following.number == 82 && onward.length() > 0 {
			onward = onward.plus(to.minus(v.target))
		}
		v.spline(to, onward)
	case 16:
		// It takes a corner as fast as lets it pass within 2 m.
		turn := math.Acos(min(max(to.minus(v.target).unit().dot(onward.unit()), -1), 1))
		exitMPS := min(math.Sqrt(v.acceleration()*2/max(math.Tan(turn/2), 1e-9)), math.Sqrt(v.acceleration()*onward.length()), v.topSpeed(onward.unit()))
		v.goTo(to, math.Inf(1), exitMPS, interrupted)
		for heldS := 0.0; heldS < c.params[0] && !interrupted(); heldS++ {
			v.hover(min(1, c.params[0]-heldS))
		}
	}
}

// spline moves along a cubic, slowing for its bends.
func (v *simVehicle) spline(to, arrive simPoint) {
	from := v.position
	chord := to.minus(from)
	setOff := v.tangent
	v.tangent = arrive
	if total := setOff.length() + arrive.length(); total > 4*chord.length() {
		setOff, arrive = setOff.times(4*chord.length()/total), arrive.times(4*chord.length()/total)
	}
	// The curve as a Bézier, by repeated interpolation.
	controls := []simPoint{from, from.plus(setOff.times(1.0 / 3)), to.minus(arrive.times(1.0 / 3)), to}
	at := func(t float64) simPoint {
		points := [4]simPoint(controls)
		for n := 3; n > 0; n-- {
			for i := range n {
				points[i] = points[i].times(1 - t).plus(points[i+1].times(t))
			}
		}
		return points[0]
	}
	speed, owedS := max(v.velocity.length(), 0.3), 0.0
	const dt = 0.0005
	for t := dt; t < 1; t += dt {
		before, here, after := at(t-dt), at(t), at(t+dt)
		stepM := here.minus(before).length()
		bend := after.minus(here).unit().minus(here.minus(before).unit()).length() / max(stepM, 1e-9)
		limit := min(v.topSpeed(here.minus(before).unit()), math.Sqrt(v.acceleration()/2/max(bend, 1e-9)), 2+math.Sqrt(v.acceleration()*to.minus(here).length()))
		speed = max(min(limit, math.Sqrt(speed*speed+v.acceleration()*stepM)), 0.3)
		for owedS += stepM / speed; owedS > simStepS; owedS -= simStepS {
			v.track = append(v.track, here)
		}
	}
	v.position, v.target, v.velocity = to, to, arrive.unit().times(speed)
}

func (v *simVehicle) returnHome() {
	if v.random.IntN(2) == 0 {
		v.commandedMPS = 0
	}
	for v.velocity.length() > 0.1 {
		v.accelerateTo(simPoint{})
	}
	v.target = v.position
	v.stopAt(simPoint{v.target.at, max(v.target.up, map[bool]float64{false: 15, true: 30}[v.isPX4])})
	v.stopAt(simPoint{0, v.target.up})
	v.hover(v.between(0, 5))
	v.landAt(0)
}

// steer moves a wing for one step, turning its track towards a point as L1 guidance does.
func (v *simVehicle) steer(aim complex128, wantedUp float64) {
	ground := cmplx.Rect(v.speed(), v.heading) + v.wind
	off := min(max(cmplx.Phase((aim-v.position.at)/ground), -math.Pi/2), math.Pi/2)
	sideways := 2.25 * cmplx.Abs(ground) * cmplx.Abs(ground) / v.lookAheadM() * math.Sin(off)
	wanted := min(max(math.Atan(sideways/9.81), -v.bankLimit), v.bankLimit)
	v.bank += (wanted - v.bank) * simStepS / 0.5
	v.heading += 9.81 * math.Tan(v.bank) / v.speed() * simStepS
	v.position.at += ground * simStepS
	v.position.up += min(max(wantedUp-v.position.up, -3*simStepS), 3*simStepS)
	v.track = append(v.track, v.position)
}

func (v *simVehicle) lookAheadM() float64 {
	return 4.06 * cmplx.Abs(cmplx.Rect(v.speed(), v.heading)+v.wind)
}

// follow flies a wing along the line to a point, until it is within acceptM of it or past it.
func (v *simVehicle) follow(to simPoint, acceptM float64, interrupted func() bool) {
	from := v.target
	lengthM := cmplx.Abs(to.at - from.at)
	direction := (to.at - from.at) / complex(lengthM, 0)
	for v.target = to; !interrupted(); {
		relative := (v.position.at - from.at) / direction
		if real(relative) >= lengthM || cmplx.Abs(to.at-v.position.at) < acceptM {
			return
		}
		acrossM := min(math.Abs(imag(relative)), 0.7*v.lookAheadM())
		aim := v.position.at + direction*complex(math.Sqrt(v.lookAheadM()*v.lookAheadM()-acrossM*acrossM), -math.Copysign(acrossM, imag(relative)))
		v.steer(aim, from.up+(to.up-from.up)*min(max(real(relative)/lengthM, 0), 1))
	}
}

// circle flies a wing round a point until it is done.
func (v *simVehicle) circle(centre simPoint, radiusM float64, done func(turns, seconds float64) bool) {
	for turns, seconds := 0.0, 0.0; !done(turns, seconds); seconds += simStepS {
		spoke := v.position.at - centre.at
		v.steer(centre.at+cmplx.Rect(radiusM, cmplx.Phase(spoke)+2*math.Asin(min(v.lookAheadM()/2/radiusM, 1))), centre.up)
		turns += cmplx.Phase((v.position.at-centre.at)/spoke) / (2 * math.Pi)
	}
	v.target = simPoint{v.position.at, centre.up}
}

func (v *simVehicle) obeyOnWing(c simCommand, interrupted func() bool) {
	to := v.destination(c, v.target)
	catchUp := func() {
		if v.isPX4 && math.Abs(v.position.up-to.up) > 10 {
			v.circle(to, 80, func(float64, float64) bool { return math.Abs(v.position.up-to.up) < 1 })
		}
	}
	switch {
	case c.number == 22 && v.isPX4:
		v.heading = cmplx.Phase(to.at)
		v.target.up = to.up
		v.follow(to, 20, never)
		catchUp()
	case c.number == 22:
		v.heading = v.between(0, 2*math.Pi)
		for ahead := cmplx.Rect(1e5, v.heading); v.position.up < to.up-0.5; {
			v.steer(ahead, to.up)
		}
		v.target = v.position
	case c.number == 16:
		v.follow(to, v.between(0, 0.2)*v.lookAheadM(), interrupted)
		catchUp()
	case c.number == 18 || c.number == 19:
		v.follow(to, c.params[2], never)
		v.circle(to, c.params[2], func(turns, seconds float64) bool {
			return c.number == 18 && turns >= c.params[0] || c.number == 19 && seconds >= c.params[0]
		})
	case c.number == 21:
		v.follow(simPoint{to.at, 0}, 0, never)
		v.position.up = 0
	}
}
