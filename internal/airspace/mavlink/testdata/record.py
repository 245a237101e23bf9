"""Writes flights.tlog with pymavlink: a ground station hears two vehicles, a second at a time."""
import struct

from pymavlink.dialects.v20 import common

START_S = 1_780_000_000


class Log:
    def __init__(self, file):
        self.file, self.second = file, 0

    def write(self, frame):
        self.file.write(struct.pack(">Q", (START_S + self.second) * 1_000_000) + frame)


with open("flights.tlog", "wb") as file:
    log = Log(file)
    station, px4, camera, ardupilot = (common.MAVLink(log, *sender) for sender in [(255, 190), (1, 1), (1, 100), (2, 1)])
    px4.signing.secret_key, px4.signing.sign_outgoing = bytes(range(32)), True
    for log.second in range(12):
        second = log.second
        station.heartbeat_send(common.MAV_TYPE_GCS, common.MAV_AUTOPILOT_INVALID, 192, 0, common.MAV_STATE_ACTIVE)
        camera.heartbeat_send(common.MAV_TYPE_CAMERA, common.MAV_AUTOPILOT_INVALID, 0, 0, common.MAV_STATE_ACTIVE)
        camera.global_position_int_send(0, 10_000_000, 10_000_000, 0, 0, 0, 0, 0, 0)

        # Signed MAVLink 2. It is armed from second 1, and in the air from 2 to 5 and from 9 on.
        px4.heartbeat_send(common.MAV_TYPE_QUADROTOR, common.MAV_AUTOPILOT_PX4, 128 * (second > 0), 0, common.MAV_STATE_ACTIVE)
        px4.extended_sys_state_send(0, {2: 3, 3: 2, 4: 2, 5: 4}.get(second, 2 if second >= 9 else 1))
        px4.attitude_send(second, 0.1, 0.2, 0.3, 0, 0, 0)
        px4.global_position_int_send(second, -338_000_000 - second * 1000, -705_000_000, 500_250 + second * 1000, 0, 0, 0, 0, 0)

        # MAVLink 1, with no landed state. It flies from second 3 to 7, and has no position at 4.
        flying, placed = 3 <= second <= 7, second != 4
        state = common.MAV_STATE_ACTIVE if flying else common.MAV_STATE_STANDBY
        for message in (ardupilot.heartbeat_encode(common.MAV_TYPE_QUADROTOR, common.MAV_AUTOPILOT_ARDUPILOTMEGA, 128, 0, state),
                        ardupilot.global_position_int_encode(second, 470_000_000 * placed, 80_000_000 * placed, -20_000, 0, 0, 0, 0, 0)):
            ardupilot.send(message, force_mavlink1=True)
