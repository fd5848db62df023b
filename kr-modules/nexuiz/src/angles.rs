//! Directions, in degrees: yaw anticlockwise from +X, and pitch upwards.

use glam::Vec3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Direction {
    pub yaw: f32,
    pub pitch: f32,
}

impl Direction {
    pub fn new(yaw: f32, pitch: f32) -> Direction {
        Direction { yaw: yaw.rem_euclid(360.0), pitch: pitch.clamp(-90.0, 90.0) }
    }

    pub fn of(vector: Vec3) -> Direction {
        let pitch = vector.z.atan2(vector.truncate().length());
        Direction::new(vector.y.atan2(vector.x).to_degrees(), pitch.to_degrees())
    }

    pub fn vector(self) -> Vec3 {
        let (yaw, pitch) = (self.yaw.to_radians(), self.pitch.to_radians());
        Vec3::new(yaw.cos() * pitch.cos(), yaw.sin() * pitch.cos(), pitch.sin())
    }

    pub fn whole_yaw(self) -> u16 {
        self.yaw.round() as u16 % 360
    }

    /// Whether a 4:3 picture, `fov` degrees wide and looking this way, shows what is at an offset.
    pub fn picture(self, fov: f32) -> impl Fn(Vec3) -> bool {
        let (forward, left) = (self.vector(), Direction::new(self.yaw + 90.0, 0.0).vector());
        let (up, half_width) = (forward.cross(left), (fov / 2.0).to_radians().tan());
        move |offset| {
            let edge = offset.dot(forward) * half_width;
            offset.dot(left).abs() <= edge && offset.dot(up).abs() <= edge * 0.75
        }
    }
}
